#include "base/file.h"
#include "base/settings.h"
#include "cli/child.h"
#include "cli/command.h"
#include "compose/compose.h"
#include "report/json.h"
#include "view/summary.h"

#include <argp.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#define AS_INDEX(NAME, ...) SETTING_##NAME,
enum {
    CMT_SETTINGS(AS_INDEX) SETTING_COUNT,
    FIRST_LONG_KEY = 256,
};

#define AS_FLAG(NAME, flag, letter, argument, help)                                                \
    {flag,                                                                                         \
     letter ? letter : FIRST_LONG_KEY + SETTING_##NAME,                                            \
     argument,                                                                                     \
     0,                                                                                            \
     help " (CUMEMTRACE_" #NAME ")",                                                               \
     0},
static const struct argp_option flags[] = {CMT_SETTINGS(AS_FLAG){0}};

#define AS_VARIABLE(NAME, ...) "CUMEMTRACE_" #NAME,
static const char *const variables[] = {CMT_SETTINGS(AS_VARIABLE)};

static void check_setting(int setting, const char *value, struct argp_state *state)
{
    uint64_t size = 0;
    const char *rest = setting == SETTING_JOURNAL_MAX ? cmt_parse_size(value, &size) : "";
    if (!rest || *rest) {
        argp_error(state, "--journal-max takes a size such as 64MiB");
    }
    if (setting == SETTING_MEASURE && strcasecmp(value, "auto") != 0 &&
        strcasecmp(value, "every-call") != 0) {
        argp_error(state, "--measure takes auto or every-call");
    }
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    if (key == ARGP_KEY_ARGS) {
        *(char ***)state->input = state->argv + state->next;
        return 0;
    }
    if (key == ARGP_KEY_NO_ARGS) {
        argp_error(state, "give a command to run");
    }
    for (int setting = 0; setting < SETTING_COUNT; setting++) {
        if (flags[setting].key == key) {
            check_setting(setting, value ? value : "1", state);
            setenv(variables[setting], value ? value : "1", true);
            return 0;
        }
    }
    return ARGP_ERR_UNKNOWN;
}

/* Returns NULL, or a message. */
static const char *preload(Arena *arena)
{
    char self[PATH_MAX];
    if (!realpath("/proc/self/exe", self)) {
        return strerror(errno);
    }
    *strrchr(self, '/') = '\0';
    const char *wanted = cmt_arena_printf(arena, "%s/../lib/libcumemtrace.so", self);
    char library[PATH_MAX];
    if (!realpath(wanted, library)) {
        return cmt_arena_printf(arena, "%s: %s", wanted, strerror(errno));
    }
    const char *entry = library;
    if (strpbrk(library, " :$")) {
        /* LD_PRELOAD has no quoting, and a descriptor's path needs none. */
        entry = cmt_arena_printf(arena, "/proc/%d/fd/%d/libcumemtrace.so", getpid(),
                                 open(dirname(library), O_PATH | O_CLOEXEC));
    }
    const char *others = getenv("LD_PRELOAD");
    setenv("LD_PRELOAD",
           others && *others ? cmt_arena_printf(arena, "%s:%s", others, entry) : entry, true);
    return NULL;
}

/* The command's processes may start anywhere; all write beside this one. */
static void anchor_output(Arena *arena)
{
    const char *output = getenv("CUMEMTRACE_OUTPUT");
    char directory[PATH_MAX];
    if ((output && (*output == '/' || strcmp(output, "-") == 0)) ||
        !getcwd(directory, sizeof directory)) {
        return;
    }
    char *pattern = CMT_NEW(arena, char, 2 * strlen(directory) + 1);
    for (char *end = pattern, *from = directory; *from; from++) {
        end = stpcpy(end, *from == '%' ? "%%" : (char[]){*from, '\0'});
    }
    setenv("CUMEMTRACE_OUTPUT", cmt_arena_printf(arena, "%s/%s", pattern, output ? output : ""),
           true);
}

typedef struct {
    pid_t pid;
    int status;
    bool is_quiet;
} Outcome;

static void write_recovered(Report *report, const char *journal, const char *path,
                            const Outcome *outcome)
{
    if (report->process.pid == outcome->pid) {
        report->process.ended =
            WIFSIGNALED(outcome->status)
                ? cmt_arena_printf(&report->arena, "signal %d", WTERMSIG(outcome->status))
                : "exit";
    }
    if (!cmt_report_write(report, path)) {
        cmt_say("cannot write %s: %s; its journal is %s", path, strerror(errno), journal);
        return;
    }
    if (!outcome->is_quiet) {
        cmt_summary_print(stderr, report, path);
    }
    if (!cmt_setting_is_on("CUMEMTRACE_KEEP_JOURNAL")) {
        unlink(journal);
    }
}

static void recover(const char *journal, const char *path, const Outcome *outcome)
{
    Report report = {0};
    const char *failure = cmt_compose_journal(&report, journal);
    bool has_exited = !failure && strcmp(report.process.ended, "exit") == 0;
    bool is_written = has_exited && cmt_setting_is_on("CUMEMTRACE_KEEP_JOURNAL") &&
                      (strcmp(path, "-") == 0 || access(path, F_OK) == 0);
    if (failure) {
        cmt_say("%s", failure);
    } else if (!is_written) {
        write_recovered(&report, journal, path, outcome);
    }
    cmt_report_free(&report);
}

static void collect_reports(Arena *arena, const char *list_path, const Outcome *outcome)
{
    size_t size = 0;
    char *list = cmt_file_read(list_path, SIZE_MAX, &size);
    TextList written = {0};
    for (size_t at = 0; list && at < size && at + strlen(list + at) + 1 < size;) {
        const char *journal = list + at;
        const char *report = journal + strlen(journal) + 1;
        at += strlen(journal) + strlen(report) + 2;
        if (cmt_journal_has_writer(journal)) {
            cmt_say("a process is still running, and will write %s", report);
            continue;
        }
        if (access(journal, F_OK) == 0) {
            recover(journal, report, outcome);
        }
        if (access(report, F_OK) == 0) {
            *CMT_PUSH(arena, written) = report;
        }
    }
    if (!outcome->is_quiet && size == 0) {
        cmt_say("no report: no process made a CUDA context");
    }
    CMT_EACH (report, written) {
        if (!outcome->is_quiet && written.count > 1) {
            cmt_say("wrote %s", *report);
        }
    }
    free(list);
}

static int profile(Arena *arena, char **command)
{
    const char *failure = preload(arena);
    if (failure) {
        return cmt_bad_input("cannot find the library: %s", failure);
    }
    const char *temporary = getenv("TMPDIR");
    char *list = cmt_arena_printf(arena, "%s/cumemtrace-run-XXXXXX",
                                  temporary && *temporary == '/' ? temporary : P_tmpdir);
    int list_file = mkstemp(list);
    if (list_file < 0) {
        return cmt_bad_input("cannot make %s: %s", list, strerror(errno));
    }
    close(list_file);
    setenv(CMT_RUN_LIST_VARIABLE, list, true);
    unsigned long long id = 0;
    if (getrandom(&id, sizeof id, 0) == sizeof id) {
        setenv(CMT_RUN_ID_VARIABLE, cmt_arena_printf(arena, "%016llx", id), false);
    }
    anchor_output(arena);

    Outcome outcome = {.is_quiet = cmt_setting_is_on("CUMEMTRACE_QUIET")};
    int cause = cmt_child_run(command, &outcome.pid, &outcome.status);
    if (cause) {
        cmt_say("cannot run %s: %s", command[0], strerror(cause));
    } else {
        collect_reports(arena, list, &outcome);
    }
    unlink(list);
    /* As a shell has them. */
    return cause ? (cause == ENOENT ? 127 : 126) : cmt_child_end_alike(outcome.status);
}

static int run(int argc, char **argv)
{
    static const struct argp parser = {
        .options = flags,
        .parser = parse,
        .args_doc = "[--] COMMAND...",
        .doc = "Run COMMAND under the profiler, and exit as it does.\v"
               "Each process that makes a CUDA context gets a report, even if it is killed.",
    };
    char **command = NULL;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &command);
    Arena arena = {0};
    int status = profile(&arena, command);
    cmt_arena_free(&arena);
    return status;
}

CMT_COMMAND("run", "Run a command under the profiler", 1, run);
