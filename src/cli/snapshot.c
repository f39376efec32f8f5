#include "base/settings.h"
#include "cli/command.h"
#include "compose/compose.h"
#include "report/json.h"
#include "view/summary.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *source, *output;
    bool quiet;
} Options;

static error_t parse(int key, char *value, struct argp_state *state)
{
    Options *options = state->input;
    switch (key) {
    case 'o':
        options->output = value;
        return 0;
    case 'q':
        options->quiet = true;
        return 0;
    case ARGP_KEY_ARG:
        if (options->source) {
            argp_error(state, "give one process id or journal");
        }
        options->source = value;
        return 0;
    case ARGP_KEY_NO_ARGS:
        argp_error(state, "give a process id or a journal");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* A killed process's report goes where it would have; a running one's is still to be written. */
static const char *usual_output(Report *report, const char *journal)
{
    size_t stem = strlen(journal) - strlen(CMT_JOURNAL_SUFFIX);
    if (strcmp(report->process.ended, "running") != 0 &&
        strlen(journal) > strlen(CMT_JOURNAL_SUFFIX) &&
        strcmp(journal + stem, CMT_JOURNAL_SUFFIX) == 0) {
        return cmt_arena_printf(&report->arena, "%.*s", (int)stem, journal);
    }
    return cmt_arena_printf(&report->arena, "cumemtrace.snapshot.%lld.json",
                            (long long)cmt_or_zero(report->process.pid));
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat first, second;
    return stat(one, &first) == 0 && stat(other, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

static int snapshot(Report *report, const Options *options)
{
    const char *journal = options->source;
    if (*journal && !journal[strspn(journal, "0123456789")] && access(journal, F_OK) != 0) {
        journal = cmt_journal_of_process(&report->arena, strtol(journal, NULL, 10));
        if (!journal) {
            return cmt_bad_input(
                "process %s: %s", options->source,
                errno == ENOENT ? "it is not running; if it was killed, give its .journal file"
                : errno         ? strerror(errno)
                                : "it is not being profiled, or has made no CUDA context yet");
        }
    }
    const char *failure = cmt_compose_journal(report, journal);
    if (failure) {
        return cmt_bad_input("%s", failure);
    }
    const char *output = options->output ? options->output : usual_output(report, journal);
    if (is_same_file(output, journal)) {
        return cmt_bad_input("%s: the report would replace the journal", output);
    }
    if (!cmt_report_write(report, output)) {
        return cmt_bad_input("cannot write %s: %s", output, strerror(errno));
    }
    if (!options->quiet) {
        cmt_summary_print(stderr, report, output);
    }
    return CMT_EXIT_OK;
}

static int run(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"output", 'o', "REPORT", 0,
         "Where to write it; - is standard output. By default, a dead process's goes where it "
         "would have, and a running one's to cumemtrace.snapshot.PID.json",
         0},
        {"quiet", 'q', NULL, 0, "Print nothing but failures", 0},
        {0},
    };
    static const struct argp parser = {
        .options = flags,
        .parser = parse,
        .args_doc = "PID|JOURNAL",
        .doc = "Write the report of a running process, without stopping it, or of a killed one.",
    };
    Options options = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &options);
    Report report = {0};
    int status = snapshot(&report, &options);
    cmt_report_free(&report);
    return status;
}

CMT_COMMAND("snapshot", "Report on a running or a killed process", 3, run);
