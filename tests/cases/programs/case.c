#include "case.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

extern const Case __start_cmt_cases[], __stop_cmt_cases[];

static const char *argument = "";

void cmt_case_must(int result, const char *call)
{
    if (result != 0) {
        fprintf(stderr, "%s gave %d\n", call, result);
        exit(EXIT_FAILURE);
    }
}

const char *cmt_case_argument(void)
{
    return argument;
}

bool cmt_case_mended(void)
{
    return strcmp(argument, "mended") == 0;
}

void cmt_case_fact(const char *name, uint64_t value)
{
    printf("fact %s %" PRIu64 "\n", name, value);
}

void cmt_case_wait(void)
{
    puts("ready");
    while (getchar() != EOF) {
    }
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    if (argc > 2) {
        argument = argv[2];
    }
    for (const Case *one = __start_cmt_cases; argc > 1 && one != __stop_cmt_cases; one++) {
        if (strcmp(one->name, argv[1]) == 0) {
            one->run();
            return EXIT_SUCCESS;
        }
    }
    fprintf(stderr, "usage: %s CASE [ARGUMENT], where CASE is one of\n", argv[0]);
    for (const Case *one = __start_cmt_cases; one != __stop_cmt_cases; one++) {
        fprintf(stderr, "  %s\n", one->name);
    }
    return 2;
}
