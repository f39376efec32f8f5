#include "cli/command.h"
#include "cli/diff_options.h"
#include "plan/profile_diff.h"

enum {
    OPTION_FAIL_ABOVE = 0x100
};

static error_t parse_option(int key, char *value, struct argp_state *state)
{
    ReviewRequest *request = state->input;
    switch (key) {
    case ARGP_KEY_INIT:
        state->child_inputs[0] = request;
        return 0;
    case OPTION_FAIL_ABOVE:
        cmt_review_add_gate(state, GATE_GROWTH, value);
        return 0;
    case ARGP_KEY_ARG:
        if (state->arg_num < SIDES) {
            request->review.arguments[state->arg_num] = value;
        }
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != SIDES) {
            argp_error(state, "give two reports, or two directories of reports");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static int compare_profiles(ReviewRequest *request)
{
    Review *review = &request->review;
    const char *message = review->gates.count > 0
                              ? "--fail-above works on reports, not on device profiles"
                              : cmt_profile_diff(&review->arena, review->arguments[OLD],
                                                 review->arguments[NEW], request->format, stdout);
    int status = message ? cmt_bad_input("%s", message) : CMT_EXIT_OK;
    cmt_review_free(review);
    return status;
}

static int run(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"fail-above", OPTION_FAIL_ABOVE, "METRIC=LIMIT", 0,
         "Fail if METRIC grew by more than LIMIT on any device; may be repeated", 0},
        {0},
    };
    static const struct argp parser = {
        .options = options,
        .parser = parse_option,
        .children = cmt_review_options,
        .args_doc = "OLD NEW",
        .doc =
            "Show what changed between two runs: around the program, in each bucket, and at "
            "which lines."
            "\vOLD and NEW are reports or directories of them, compared at the peak and the "
            "exit; REPORT@MOMENT picks peak, exit, oom or a mark. Two device profiles work too.\n\n"
            "METRIC is MOMENT.BUCKET or max.BUCKET: peak.used, exit.waste, max.pool_cache. "
            "LIMIT is 16MiB, 5% (of the old value), or 5%,16MiB, which fails only above both.\n\n"
            "Exit status: 0 fine, 1 a gate failed, 2 bad input, 3 a gate cannot be judged.\n\n"
            "  cumemtrace diff old.json new.json --fail-above peak.used=5%,16MiB\n"
            "  cumemtrace diff run.json@warm run.json@exit --fail-above used=0",
    };
    ReviewRequest request = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &request);
    if (cmt_is_profile(request.review.arguments[OLD]) &&
        cmt_is_profile(request.review.arguments[NEW])) {
        return compare_profiles(&request);
    }
    return cmt_review_finish(&request, cmt_review_diff(&request.review));
}

CMT_COMMAND(.name = "diff", .summary = "Compare two runs, and fail if memory grew", .place = 5,
            .run = run);
