/* Requests that are negative numbers. */
#include "findings/rules.h"

#define INT_RANGE (INT64_C(1) << 32)

/* The smallest element size that makes `bytes` a count in an int; 0 if none does. A count close
 * to 0 is more likely a subtraction or an error value than a product that wrapped. */
static int64_t element_size(int64_t bytes)
{
    for (int64_t size = 1; size <= 64 && bytes < -CMT_MIB; size *= 2) {
        if (bytes % size == 0 && bytes / size >= INT32_MIN) {
            return size;
        }
    }
    return 0;
}

static void report_overflow(const Inquiry *inquiry, int64_t site, uint64_t asked)
{
    int64_t negative = (int64_t)asked;
    int64_t element = element_size(negative);
    int64_t count = element ? negative / element : CMT_UNKNOWN;
    int64_t meant = element ? (count + INT_RANGE) * element : CMT_UNKNOWN;
    const char *api = site < 0 ? NULL : inquiry->report->sites.items[site].api;
    const char *guess = "";
    if (element > 1) {
        guess = PHRASE(" That is the int -%s times %s: a count of %s probably wrapped, and %s was "
                       "meant.",
                       GROUPED(-count), GROUPED(element), GROUPED(count + INT_RANGE), SIZE(meant));
    } else if (element) {
        guess = PHRASE(" That fits an int: a size of %s probably wrapped.", SIZE(meant));
    }
    ReportFinding *finding = cmt_finding_at(inquiry, "error", meant, site);
    finding->message =
        PHRASE("%s at %s asked for %s B, which is the negative number -%s.%s", api ? api : "A call",
               WHERE(site), GROUPED(asked), GROUPED(-asked), guess);
    finding->advice = element ? "Compute the size in size_t from the first factor on, as in "
                                "(size_t)rows * columns * sizeof(T)."
                              : "Check what went into the size: a subtraction, an error value "
                                "such as -1, or a product computed in int and not in size_t.";
    cmt_finding_request(inquiry, finding, asked);
    cmt_finding_number(inquiry, finding, "signed_bytes", negative);
    cmt_finding_number(inquiry, finding, "int_value", count);
    cmt_finding_number(inquiry, finding, "element_bytes", element ? element : CMT_UNKNOWN);
}

/* `seen` has an entry for each site, after one for calls with no site. */
static void check_request(const Inquiry *inquiry, bool *seen, int64_t site, uint64_t asked)
{
    bool *entry = &seen[site < 0 ? 0 : site + 1];
    if (cmt_is_negative_size(asked) && !*entry) {
        *entry = true;
        report_overflow(inquiry, site, asked);
    }
}

void cmt_find_size_overflow(const Inquiry *inquiry)
{
    bool *seen = CMT_NEW(inquiry->arena, bool, inquiry->report->sites.count + 1);
    CMT_EACH (call, inquiry->report->calls) {
        if (call->device == inquiry->device->ordinal) {
            check_request(inquiry, seen, call->site, call->requested_bytes);
        }
    }
    CMT_EACH (moment, inquiry->device->snapshots) {
        check_request(inquiry, seen, moment->site, moment->asked_bytes);
    }
}
