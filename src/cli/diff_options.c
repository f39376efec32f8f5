#include "cli/diff_options.h"

#include "base/text.h"
#include "cli/command.h"
#include "diff/print.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPTION_FORMAT = 0x200,
    OPTION_TOP,
    USUAL_TOP = 10,
};

static bool choose_format(ReviewRequest *request, const char *name)
{
    static const struct {
        const char *name;
        void (*print)(const Review *review, FILE *out);
    } formats[] = {{"text", cmt_review_print_text},
                   {"markdown", cmt_review_print_markdown},
                   {"json", cmt_review_print_json},
                   {"junit", cmt_review_print_junit}};
    for (size_t i = 0; i < CMT_COUNT(formats); i++) {
        if (strcasecmp(name, formats[i].name) == 0) {
            request->format = formats[i].name;
            request->print = formats[i].print;
            request->review.all_sites = formats[i].print == cmt_review_print_json;
            return true;
        }
    }
    return false;
}

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    ReviewRequest *request = state->input;
    char *end = NULL;
    switch (key) {
    case ARGP_KEY_INIT:
        request->review.top = USUAL_TOP;
        choose_format(request, "text");
        return 0;
    case OPTION_FORMAT:
        if (!choose_format(request, value)) {
            argp_error(state, "--format takes text, markdown, json or junit");
        }
        return 0;
    case OPTION_TOP:
        request->review.top = strtoul(value, &end, 10);
        if (*end || request->review.top == 0 || strchr(value, '-')) {
            argp_error(state, "--top takes a number from 1 up");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option options[] = {
    {"format", OPTION_FORMAT, "FORMAT", 0, "text (the default), markdown, json or junit", 0},
    {"top", OPTION_TOP, "N", 0, "List up to N sites, processes and cases of a gate (default 10)",
     0},
    {0},
};

const struct argp_child cmt_review_options[] = {
    {.argp = &(const struct argp){.options = options, .parser = parse_option}},
    {0},
};

void cmt_review_add_gate(struct argp_state *state, GateKind kind, const char *text)
{
    Review *review = &((ReviewRequest *)state->input)->review;
    Arena *arena = &review->arena;
    Gate *gate = CMT_PUSH(arena, review->gates);
    const char *fault = cmt_gate_parse(arena, gate, kind, text);
    if (fault) {
        argp_error(state, "%s: %s", cmt_text_printable(arena, cmt_gate_option(arena, gate)),
                   cmt_text_printable(arena, fault));
    }
}

int cmt_review_finish(ReviewRequest *request, const char *message)
{
    static const int statuses[] = {[VERDICT_PASSED] = CMT_EXIT_OK,
                                   [VERDICT_CANNOT_JUDGE] = CMT_EXIT_CANNOT_JUDGE,
                                   [VERDICT_FAILED] = CMT_EXIT_FAILED};
    int status = statuses[cmt_review_verdict(&request->review)];
    if (message) {
        status = cmt_bad_input("%s", message);
    } else {
        request->print(&request->review, stdout);
    }
    cmt_review_free(&request->review);
    return status;
}
