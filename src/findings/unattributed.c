/* Memory that the profiler could not explain. */
#include "findings/rules.h"

static int64_t unattributed(const ReportSite *site, const ReportHolding *holding)
{
    (void)site;
    int64_t bytes = cmt_or_zero(holding->bytes[BUCKET_UNATTRIBUTED]);
    return bytes < 0 ? -bytes : bytes;
}

static int64_t magnitude(const ReportSnapshot *moment)
{
    int64_t bytes = cmt_or_zero(moment->bytes[BUCKET_UNATTRIBUTED]);
    return bytes < 0 ? -bytes : bytes;
}

static void report_audit(const Inquiry *inquiry)
{
    const ReportCupti *cupti = &inquiry->report->cupti;
    ReportFinding *finding = cmt_finding_at(inquiry, "warning", cupti->missed_bytes, CMT_UNKNOWN);
    finding->key = "unattributed:audit";
    finding->message = PHRASE("CUPTI saw %s allocation%s, of %s in all, that cumemtrace missed.",
                              GROUPED(cupti->missed_count), PLURAL(cupti->missed_count),
                              SIZE(cupti->missed_bytes));
    finding->advice = "Some code reaches the driver past the hooks, as a library opened with "
                      "RTLD_DEEPBIND can. Its memory is counted, but has no line.";
    cmt_finding_number(inquiry, finding, "missed_count", cupti->missed_count);
    cmt_finding_number(inquiry, finding, "audited_count", cupti->audited_count);
}

void cmt_find_unattributed(const Inquiry *inquiry)
{
    const ReportDevice *device = inquiry->device;
    /* The audit is of the whole process, so it is reported once. */
    if (inquiry->report->cupti.missed_count > 0 && device == inquiry->report->devices.items) {
        report_audit(inquiry);
    }
    const ReportSnapshot *moment =
        magnitude(&device->exit) > magnitude(&device->peak) ? &device->exit : &device->peak;
    int64_t bytes = magnitude(moment);
    if (bytes <= 8 * CMT_MIB || bytes <= moment->used_bytes / 1000) {
        return;
    }
    bool blind = cmt_is(device->attribution, "device") || cmt_is(device->attribution, "no-nvml");
    const ReportHolding *top = cmt_tally(inquiry, moment, unattributed).top[0].holding;
    ReportFinding *finding =
        cmt_finding_at(inquiry, cmt_is_grave(inquiry, bytes) ? "warning" : "info", bytes,
                       top ? top->site : CMT_UNKNOWN);
    finding->message =
        moment->bytes[BUCKET_UNATTRIBUTED] > 0
            ? PHRASE("%s in use %s belongs to no call that was seen.", SIZE(bytes), WHEN(moment))
            : PHRASE("The calls that were seen add up to %s more than was in use %s.", SIZE(bytes),
                     WHEN(moment));
    finding->advice = blind ? "NVML gave no figure for this process, so other processes' changes "
                              "land here. Run again with the card to yourself."
                            : "Run again with CUMEMTRACE_MEASURE=every-call, which reads free "
                              "memory around every call.";
    cmt_finding_moment(inquiry, finding, moment);
    cmt_finding_number(inquiry, finding, "unattributed_bytes", moment->bytes[BUCKET_UNATTRIBUTED]);
    cmt_finding_number(inquiry, finding, "used_bytes", moment->used_bytes);
}
