/* Allocations that the program never freed. */
#include "findings/rules.h"

enum {
    LEAST_LEAKED_COUNT = 32 /* fewer buffers from one call are a working set */
};

void cmt_find_live_at_exit(const Inquiry *inquiry)
{
    /* Libraries keep their workspaces and caches to the end, and the program cannot free them. */
    Tally tally = {.moment = &inquiry->device->exit};
    int64_t piled_up = 0;
    CMT_EACH (holding, tally.moment->sites) {
        if (holding->site >= 0 && inquiry->is_own[holding->site]) {
            cmt_tally_add(inquiry, &tally, holding, cmt_asked_bytes(holding));
            piled_up += holding->live_count >= LEAST_LEAKED_COUNT ? cmt_asked_bytes(holding) : 0;
        }
    }
    if (!tally.top[0].holding || !cmt_is(inquiry->report->process.ended, "exit")) {
        return;
    }
    const ReportSite *site = cmt_tally_site(inquiry, &tally);
    ReportFinding *finding = cmt_finding_of(inquiry, cmt_is_grave(inquiry, piled_up), &tally);
    finding->message =
        PHRASE("%s in %s allocation%s was never freed,%s from %s.", SIZE(tally.bytes),
               GROUPED(tally.live_count), PLURAL(tally.live_count), cmt_tally_lead(inquiry, &tally),
               WHERE(tally.top[0].holding->site));
    if (cmt_is(site->kind, "virtual")) {
        finding->advice = "Unmap every mapping, and call cuMemRelease once for cuMemCreate and "
                          "once for each cuMemRetainAllocationHandle.";
    } else if (cmt_is(site->kind, "graph")) {
        finding->advice = "Destroying a graph does not free what it allocated. Call cudaFreeAsync "
                          "on each pointer, then cudaDeviceGraphMemTrim.";
    } else {
        finding->advice = "Free each buffer after its last use. The driver takes it all back at "
                          "exit, so this matters if the code runs repeatedly or others need room.";
    }
    cmt_finding_number(inquiry, finding, "live_count", tally.live_count);
}
