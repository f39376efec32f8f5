#include "cli/command.h"
#include "cli/diff_options.h"

#include <string.h>

enum {
    OPTION_MAX = 0x100,
    OPTION_FAIL_ON,
    OPTION_IGNORE,
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    ReviewRequest *request = state->input;
    Review *review = &request->review;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request;
        return 0;
    case OPTION_MAX:
        cmt_review_add_gate(state, GATE_CEILING, value);
        return 0;
    case OPTION_FAIL_ON:
        for (char *rule; (rule = strsep(&value, ","));) {
            cmt_review_add_gate(state, GATE_FINDING, rule + strspn(rule, " "));
        }
        return 0;
    case OPTION_IGNORE:
        *CMT_PUSH(&review->arena, review->ignored) = value;
        return 0;
    case ARGP_KEY_ARG:
        review->arguments[NEW] = value;
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != 1) {
            argp_error(state, "give one report, or the directory that holds several");
        }
        if (review->gates.count == 0) {
            cmt_review_add_gate(state, GATE_FINDING, "error");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int run(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"max", OPTION_MAX, "METRIC=LIMIT", 0, "Fail if METRIC is above LIMIT on any device", 0},
        {"fail-on", OPTION_FAIL_ON, "RULE", 0,
         "Fail on a finding of this rule, or of this severity (info, warning, error) or a graver "
         "one; odd-rank fails if one rank differs from the rest",
         0},
        {"ignore", OPTION_IGNORE, "KEY", 0, "Accept the finding with this key, or all of this rule",
         0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = cmt_review_options,
        .args_doc = "REPORT|DIR",
        .doc = "Hold one run to limits. Options may be repeated; with no gate, --fail-on error "
               "applies."
               "\vMETRIC is MOMENT.BUCKET or max.BUCKET: peak.used, exit.waste, max.pool_cache. "
               "LIMIT is a size such as 16MiB, or a share of 'used' such as 5%.\n\n"
               "Exit status: 0 fine, 1 a gate failed, 2 bad input, 3 a gate cannot be judged.\n\n"
               "  cumemtrace check run.json --max peak.used=8GiB --max peak.waste=5%\n"
               "  cumemtrace check reports/ --fail-on warning --ignore live-at-exit",
    };
    ReviewRequest request = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    return cmt_review_finish(&request, cmt_review_check(&request.review));
}

CMT_COMMAND(.name = "check", .summary = "Hold a run to limits, for CI", .place = 6, .run = run);
