/* Runs, on a report's file, the steps that the product runs only on a journal.
 *
 *     report_tool findings REPORT          prints it with its findings made anew
 *     report_tool summary REPORT           prints the exit summary
 *     report_tool compact REPORT HEIGHT    prints the compact view */
#include "findings/findings.h"
#include "report/json.h"
#include "view/summary.h"
#include "view/view.h"

#include <stdlib.h>
#include <string.h>

static const char *act(Report *report, int argc, char **argv)
{
    if (strcmp(argv[1], "findings") == 0) {
        cmt_findings_add(report);
        return cmt_report_write(report, "-") ? NULL : "cannot write";
    }
    if (strcmp(argv[1], "summary") == 0) {
        cmt_summary_print(stdout, report, argv[2]);
        return NULL;
    }
    if (strcmp(argv[1], "compact") == 0 && argc == 4) {
        Screen screen = cmt_screen_open(&report->arena, stdout);
        ViewOptions options = {.height = (int)strtol(argv[3], NULL, 10)};
        return cmt_view_report(&screen, report, &options);
    }
    return "no such step";
}

int main(int argc, char **argv)
{
    Report report = {0};
    const char *problem = argc < 3 ? "too few arguments" : cmt_report_read(&report, argv[2]);
    problem = problem ? problem : act(&report, argc, argv);
    if (problem) {
        fprintf(stderr, "%s\n", problem);
    }
    cmt_report_free(&report);
    return problem ? 2 : 0;
}
