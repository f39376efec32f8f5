/* Makes the calls of a trace in tests/data/traces, which comes on standard input. */
#include "api.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_IDS = 10000
};

CASE(replay)
{
    static Pointer pointers[MOST_IDS];
    BEGIN();
    for (char row[256]; fgets(row, sizeof row, stdin);) {
        char *field = strchr(row, ',');
        size_t id = strtoul(field + 1, &field, 10);
        MUST(id >= MOST_IDS);
        if (strstr(row, "alloc,") == row) {
            MUST(MALLOC(&pointers[id], strtoull(field + 1, NULL, 10))); /* site: replayed */
        } else if (strstr(row, "free,") == row) {
            MUST(FREE(pointers[id])); /* site: replayed */
        }
    }
    cmt_case_read("end");
}
