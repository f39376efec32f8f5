/* What the tests of the ledger and the journal share. */
#ifndef CMT_TESTS_LEDGERS_H
#define CMT_TESTS_LEDGERS_H

#include "base/file.h"
#include "check.h"
#include "compose/compose.h"
#include "report/json.h"

#include <sys/mman.h>

/* An EventSink. */
static inline void apply_to(void *ledger, const Event *event)
{
    CHECK(cmt_ledger_apply(ledger, event));
}

static inline const char *scratch_file(void)
{
    static char path[32];
    if (!*path) {
        snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("scratch", 0));
    }
    return path;
}

/* The caller frees it. */
static inline char *report_text(Ledger *ledger)
{
    Report report = {0};
    cmt_compose(&report, &(Replay){.ledger = ledger});
    CHECK(cmt_report_write(&report, scratch_file()));
    cmt_report_free(&report);
    char *text = cmt_file_read(scratch_file(), SIZE_MAX, &(size_t){0});
    CHECK(text);
    return text;
}

static inline void check_same_reports(Ledger *one, Ledger *other)
{
    char *first = report_text(one);
    char *second = report_text(other);
    size_t at = 0;
    while (first[at] && first[at] == second[at]) {
        at++;
    }
    if (first[at] != second[at]) {
        at = at > 300 ? at - 300 : 0;
        fprintf(stderr, "the reports differ:\n%.400s\n\n%.400s\n", first + at, second + at);
        abort();
    }
    free(first);
    free(second);
}

#endif
