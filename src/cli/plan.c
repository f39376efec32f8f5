#include "base/file.h"
#include "cli/command.h"
#include "cli/plan_device.h"
#include "plan/forecast.h"
#include "report/json.h"
#include "report/json_document.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_PROFILE "h100"

typedef struct {
    const char *profile, *calls;
    int64_t free_bytes, device;
    bool json, all_calls;
    char **sizes;
    size_t size_count;
} PlanOptions;

enum {
    OPTION_FREE = 256,
    OPTION_FORMAT
};

static const struct argp_option options[] = {
    {"profile", 'p', "NAME|FILE",
     .doc = "The card: h100 (the default), h200, or a file from 'cumemtrace probe'"},
    {"free", OPTION_FREE, "SIZE",
     .doc = "Free memory once the context exists, as cudaMemGetInfo reports it (default: an idle "
            "card's)"},
    {"calls", 'c', "FILE",
     .doc = "Plan the rows of a CSV with the columns op, id and bytes, or the calls of a report"},
    {"device", 'd', "N", .doc = "Which of a report's devices (default: its first)"},
    {"format", OPTION_FORMAT, "text|json", .doc = "Default: text"},
    {"all", 'a', .doc = "List every call"},
    {0},
};

static int64_t parse_free(const char *text, const struct argp_state *state)
{
    Arena arena = {0};
    uint64_t bytes = 0;
    const char *fault = cmt_script_size(&(Script){.arena = &arena}, text, true, &bytes);
    cmt_arena_free(&arena);
    if (fault || bytes > CMT_PLAN_MOST_BYTES) {
        argp_error(state, "--free: %s", fault ? fault : "at most 1 EiB");
    }
    return (int64_t)bytes;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    PlanOptions *chosen = state->input;
    switch (key) {
    case 'p':
        chosen->profile = value;
        return 0;
    case 'c':
        chosen->calls = value;
        return 0;
    case 'a':
        chosen->all_calls = true;
        return 0;
    case 'd':
        chosen->device = cmt_parse_ordinal(value, state);
        return 0;
    case OPTION_FREE:
        chosen->free_bytes = parse_free(value, state);
        return 0;
    case OPTION_FORMAT:
        chosen->json = strcmp(value, "json") == 0;
        if (!chosen->json && strcmp(value, "text") != 0) {
            argp_error(state, "--format is text or json");
        }
        return 0;
    case ARGP_KEY_ARGS:
        chosen->sizes = state->argv + state->next;
        chosen->size_count = (size_t)(state->argc - state->next);
        return 0;
    case ARGP_KEY_NO_ARGS:
        if (!chosen->calls) {
            argp_error(state, "give sizes, or --calls FILE");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* Unless the user chose a card, a report is planned on its own where that is built in. */
static void choose_report_card(Script *script, PlanOptions *chosen, const ReportDevice *device)
{
    Profile profile;
    if (!chosen->profile && device->name && cmt_profile_builtin(&profile, device->name)) {
        chosen->profile = cmt_arena_text(script->arena, device->name);
    } else if (!chosen->profile) {
        *CMT_PUSH(script->arena, script->notes) = cmt_arena_printf(
            script->arena, "The report is from another card (%s); --profile plans for that one.",
            device->name ? device->name : "unknown");
    }
}

static const char *add_device_calls(Script *script, PlanOptions *chosen, const Report *report)
{
    CMT_EACH (device, report->devices) {
        if (chosen->device == CMT_UNKNOWN || chosen->device == device->ordinal) {
            if (chosen->device == CMT_UNKNOWN && report->devices.count > 1) {
                *CMT_PUSH(script->arena, script->notes) =
                    "This is the first of the report's devices; --device picks another.";
            }
            choose_report_card(script, chosen, device);
            return cmt_script_add_report(script, report, device->ordinal);
        }
    }
    return chosen->device == CMT_UNKNOWN ? "the report has no device"
                                         : "the report has no device of that ordinal";
}

static const char *add_report(Script *script, PlanOptions *chosen, const char *path)
{
    Report report = {0};
    const char *fault = cmt_arena_text(script->arena, cmt_report_read(&report, path));
    const char *cause = fault ? NULL : add_device_calls(script, chosen, &report);
    if (cause) {
        fault = cmt_arena_printf(script->arena, "%s: %s", path, cause);
    }
    cmt_report_free(&report);
    return fault;
}

static const char *add_file(Script *script, PlanOptions *chosen)
{
    const char *path = strcmp(chosen->calls, "-") == 0 ? "/dev/stdin" : chosen->calls;
    size_t size = 0;
    char *text = cmt_file_read(path, CMT_JSON_MOST_BYTES, &size);
    if (!text) {
        return cmt_arena_printf(script->arena, "%s: %s", path,
                                errno == EFBIG ? "larger than 512 MiB" : strerror(errno));
    }
    const char *fault = NULL;
    struct stat status;
    if (text[strspn(text, "\ufeff \t\r\n")] != '{') {
        fault = cmt_script_add_csv(script, path, text, size);
    } else if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        fault = add_report(script, chosen, path);
    } else {
        fault = cmt_arena_printf(script->arena, "%s: a report must be a file, not a pipe", path);
    }
    free(text);
    return fault;
}

static const char *read_script(Script *script, PlanOptions *chosen)
{
    const char *fault = chosen->calls ? add_file(script, chosen) : NULL;
    script->argument_start = script->calls.count;
    for (size_t i = 0; i < chosen->size_count && !fault; i++) {
        fault = cmt_script_add_argument(script, chosen->sizes[i], i + 1);
        if (fault && access(chosen->sizes[i], F_OK) == 0) {
            fault = cmt_arena_printf(script->arena, "'%s' is a file: give it as --calls FILE",
                                     chosen->sizes[i]);
        }
    }
    return fault;
}

static void note_doubts(Script *script, const Profile *profile)
{
    Arena *arena = script->arena;
    if (profile->unallocatable_bytes == CMT_UNKNOWN) {
        *CMT_PUSH(arena, script->notes) = cmt_arena_printf(
            arena,
            "The plan leaves %s alone; 'cumemtrace probe --largest' measures the true margin.",
            cmt_bytes(cmt_profile_margin(profile)).text);
    }
    if (cmt_or_zero(profile->matched_calls) < cmt_or_zero(profile->checked_calls)) {
        *CMT_PUSH(arena, script->notes) =
            "The model missed some calls when this card was probed: the figures are estimates.";
    }
}

static int plan(Arena *arena, PlanOptions *chosen)
{
    Script script = {.arena = arena};
    const char *fault = read_script(&script, chosen);
    if (fault) {
        return cmt_bad_input("%s", fault);
    }
    Profile profile;
    char error[4096];
    if (!cmt_profile_load(&profile, chosen->profile ? chosen->profile : DEFAULT_PROFILE, error,
                          sizeof error)) {
        return cmt_bad_input("%s", error);
    }
    note_doubts(&script, &profile);
    bool idle = chosen->free_bytes == CMT_UNKNOWN;
    Forecast forecast;
    if (!cmt_forecast(&forecast, &profile, &script,
                      idle ? cmt_profile_idle_free(&profile) : chosen->free_bytes) ||
        (chosen->json && !cmt_forecast_print_json(stdout, &forecast))) {
        return cmt_bad_input("out of host memory");
    }
    if (!chosen->json) {
        Screen screen = cmt_screen_open(arena, stdout);
        cmt_forecast_print(&screen, &forecast, chosen->all_calls);
    }
    return !forecast.fits      ? CMT_EXIT_FAILED
           : forecast.complete ? CMT_EXIT_OK
                               : CMT_EXIT_CANNOT_JUDGE;
}

static int run_plan(int argc, char **argv)
{
    static const struct argp parser = {
        options,
        parse_option,
        "SIZE...\n--calls FILE [SIZE...]",
        .doc = "Predict what cudaMalloc calls will take, and whether they fit. Needs no GPU."
               "\vA SIZE is 40, 1.5GiB, 200MB or '20000000*256*8'. 400000x6 is six requests, and "
               "768KiBxN as many as fit after all others.\n\n"
               "Exit status: 0 it fits; 1 it does not; 2 bad input; 3 it cannot be told from the "
               "report.",
    };
    PlanOptions chosen = {.free_bytes = CMT_UNKNOWN, .device = CMT_UNKNOWN};
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);
    Arena arena = {0};
    int status = plan(&arena, &chosen);
    cmt_arena_free(&arena);
    return status;
}

CMT_COMMAND("plan", "Predict what allocations will take, with no GPU", 7, run_plan);
