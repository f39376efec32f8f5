#include "base/file.h"
#include "cli/command.h"
#include "cli/plan_device.h"
#include "plan/byte_table.h"
#include "plan/profile_json.h"
#include "probe/measure.h"
#include "probe/print.h"
#include "report/json_document.h"

#include <argp.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#define DEFAULT_OUTPUT "cumemtrace-profile.json"

typedef struct {
    const char *output;
    int device;
    bool largest;
} ProbeOptions;

static const struct argp_option options[] = {
    {"output", 'o', "PROFILE",
     .doc = "Where to save the profile (default: " DEFAULT_OUTPUT "); - is standard output"},
    {"device", 'd', "N", .doc = "The card's CUDA ordinal (default: 0)"},
    {"largest", 'l',
     .doc = "Also find the largest request that succeeds. This briefly fills the card, so other "
            "programs' requests may fail meanwhile"},
    {0},
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    ProbeOptions *chosen = state->input;
    if (key == 'o') {
        chosen->output = value;
    } else if (key == 'l') {
        chosen->largest = true;
    } else if (key == 'd') {
        chosen->device = cmt_parse_ordinal(value, state);
    } else {
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

/* One line on a terminal, which the next call replaces. NULL clears it. */
static void show_progress(const char *doing, size_t step, size_t steps)
{
    if (isatty(STDERR_FILENO) && doing) {
        fprintf(stderr, "\r[%zu/%zu] %-32s", step, steps, doing);
    } else if (isatty(STDERR_FILENO)) {
        fprintf(stderr, "\r%38s\r", "");
    }
}

static void examine(Card *card, const ProbeOptions *chosen, Profile *profile,
                    Neighbours *neighbours)
{
    static const struct {
        const char *doing;
        void (*run)(Card *card, Profile *profile);
    } experiments[] = {
        {"measuring blocks", cmt_measure_geometry},
        {"measuring the pool", cmt_measure_pool},
        {"measuring the stack", cmt_measure_stack},
        {"checking the model", cmt_check_model},
        {"finding the largest request", cmt_measure_largest},
    };
    size_t count = CMT_COUNT(experiments) - !chosen->largest;
    show_progress("making a context", 1, count + 1);
    cmt_census(card, chosen->device, profile, neighbours);
    for (size_t i = 0; i < count && !card->fault; i++) {
        show_progress(experiments[i].doing, i + 2, count + 1);
        experiments[i].run(card, profile);
    }
    cmt_card_leave(card);
    show_progress(NULL, 0, 0);
}

static bool save(Arena *arena, const Profile *profile, const char *path)
{
    OutputFile file;
    if (!cmt_output_open(&file, path)) {
        return false;
    }
    cmt_json_print(file.stream, cmt_profile_json(arena, profile), true);
    return cmt_output_close(&file);
}

static int probe(Arena *arena, const ProbeOptions *chosen)
{
    if (chosen->largest) {
        cmt_say("warning: --largest briefly fills the card; other programs' requests may fail");
    }
#define AS_UNKNOWN(field, label) .field = CMT_UNKNOWN,
    Profile profile = {CMT_PROFILE_TRAITS(AS_UNKNOWN) CMT_PROFILE_READINGS(AS_UNKNOWN)};
    Neighbours neighbours = {0};
    Card card = {.arena = arena};
    examine(&card, chosen, &profile, &neighbours);
    if (card.fault) {
        return cmt_bad_input("%s", card.fault);
    }
    bool to_stdout = strcmp(chosen->output, "-") == 0;
    Screen screen = cmt_screen_open(arena, to_stdout ? stderr : stdout);
    cmt_probe_print(&screen, &profile, &neighbours);
    if (!save(arena, &profile, chosen->output)) {
        return cmt_bad_input("cannot write %s: %s", chosen->output, strerror(errno));
    }
    if (!to_stdout) {
        CMT_SAY(&screen, TONE_PLAIN, "Saved %s for 'cumemtrace plan --profile'.", chosen->output);
    }
    return CMT_EXIT_OK;
}

static int run_probe(int argc, char **argv)
{
    static const struct argp parser = {
        options,
        parse_option,
        .doc = "Tell where a card's memory is now, measure how its driver hands memory out, and "
               "save that as a profile for 'cumemtrace plan'.",
    };
    ProbeOptions chosen = {.output = DEFAULT_OUTPUT};
    argp_parse(&parser, argc, argv, 0, NULL, &chosen);
    Arena arena = {0};
    int status = probe(&arena, &chosen);
    cmt_arena_free(&arena);
    return status;
}

CMT_COMMAND("probe", "Measure a card, and save its profile", 8, run_probe);
