#include "cli/command.h"
#include "report/query.h"
#include "view/view.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    OPTION_AT = 256,
    OPTION_BY,
};

static const struct argp_option show_options[] = {
    {"at", OPTION_AT, "MOMENT", .doc = "peak (the default), exit, oom or a mark's name"},
    {"by", OPTION_BY, "GROUP", .doc = "List holders by site (the default), library or kind"},
    {"top", 'n', "N", .doc = "List N holders, or N processes of a directory"},
    {"stacks", 's', .doc = "Print each site's call stack"},
    {"bytes", 'b', .doc = "Print sizes in whole bytes"},
    {"device", 'd', "N", .doc = "Show this device, not the fullest"},
    {"all", 'a', .doc = "Leave nothing out: every device, site, frame and piece of advice"},
    {0},
};

typedef struct {
    const char *target;
    ViewOptions view;
} ShowArguments;

static int64_t parse_number(struct argp_state *state, const char *option, const char *text,
                            int least)
{
    char *end = NULL;
    errno = 0;
    int64_t number = strtoll(text, &end, 10);
    if (errno || end == text || *end || number < least) {
        cmt_say("%s takes a whole number from %d up, not '%s'", option, least, text);
        argp_state_help(state, stderr, ARGP_HELP_STD_ERR);
    }
    return number;
}

static Grouping parse_grouping(struct argp_state *state, const char *text)
{
    static const char *const names[] = {
        [GROUP_BY_SITE] = "site", [GROUP_BY_LIBRARY] = "library", [GROUP_BY_KIND] = "kind"};
    for (Grouping grouping = 0; grouping < CMT_COUNT(names); grouping++) {
        if (strcasecmp(text, names[grouping]) == 0) {
            return grouping;
        }
    }
    cmt_say("--by takes site, library or kind, not '%s'", text);
    argp_state_help(state, stderr, ARGP_HELP_STD_ERR);
    return GROUP_BY_SITE;
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    ShowArguments *arguments = state->input;
    ViewOptions *view = &arguments->view;
    switch (key) {
    case OPTION_AT:
        view->moment = text;
        return 0;
    case OPTION_BY:
        view->grouping = parse_grouping(state, text);
        return 0;
    case 'n':
        view->top = (size_t)parse_number(state, "--top", text, 1);
        return 0;
    case 's':
        view->stacks = true;
        return 0;
    case 'b':
        view->exact = true;
        return 0;
    case 'd':
        view->one_device = true;
        view->ordinal = parse_number(state, "--device", text, 0);
        return 0;
    case 'a':
        view->all = true;
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->target) {
            argp_error(state, "name one report, or the directory that holds several");
        }
        arguments->target = text;
        return 0;
    case ARGP_KEY_END:
        if (!arguments->target) {
            argp_error(state, "name a report or a directory");
        } else if (view->stacks && view->grouping != GROUP_BY_SITE) {
            argp_error(state, "--stacks needs --by site");
        }
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const char *show(Arena *arena, const char *target, ViewOptions options)
{
    const char *path = NULL;
    const char *conflict = cmt_choose_moment(arena, target, &path, &options.moment);
    if (conflict) {
        return conflict;
    }
    Screen screen = cmt_screen_open(arena, stdout);
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode)
               ? cmt_view_directory(&screen, path, &options)
               : cmt_view_file(&screen, path, &options);
}

static int run_show(int argc, char **argv)
{
    static const struct argp parser = {
        .options = show_options,
        .parser = parse_option,
        .args_doc = "REPORT[@MOMENT]\nDIRECTORY[@MOMENT]",
        .doc = "Show where the memory went: the accounts from the card's total to the free "
               "figure, who holds the most, and what to do about it."
               "\vColour is used on a terminal, unless NO_COLOR is set.",
    };
    ShowArguments arguments = {0};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    Arena arena = {0};
    const char *problem = show(&arena, arguments.target, arguments.view);
    int status = problem ? cmt_bad_input("%s", problem) : CMT_EXIT_OK;
    cmt_arena_free(&arena);
    return status;
}

CMT_COMMAND(.name = "show", .summary = "Show where the memory went", .place = 2, .run = run_show);
