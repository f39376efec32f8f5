#include "cli/top.h"
#include "cli/command.h"

#include <argp.h>
#include <poll.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    USUAL_INTERVAL_MS = 1000,
    USUAL_HEIGHT = 24,
    OPTION_ONCE = 256,
};

typedef struct {
    char **sources;
    int source_count;
    int interval_ms; /* 0 if not given */
    bool once;
    size_t chosen; /* among the sample's processes */
    NameCache names;
    Sample sample;
} Top;

static int parse_interval(const char *text, const struct argp_state *state)
{
    char *end = NULL;
    double seconds = strtod(text, &end);
    if (*end || !(seconds >= 0.1 && seconds <= 86400)) {
        argp_error(state, "--interval takes a number of seconds from 0.1 to 86400");
        return 0;
    }
    return (int)(seconds * 1000);
}

static error_t parse(int key, char *value, struct argp_state *state)
{
    Top *top = state->input;
    switch (key) {
    case 'n':
        top->interval_ms = parse_interval(value, state);
        return 0;
    case OPTION_ONCE:
        top->once = true;
        return 0;
    case ARGP_KEY_ARGS:
        top->sources = state->argv + state->next;
        top->source_count = state->argc - state->next;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

/* The choice stays with its process while others come and go. */
static void refresh(Top *top)
{
    Sample *sample = &top->sample;
    size_t *chosen = &top->chosen;
    int64_t pid = sample->processes.count ? sample->processes.items[*chosen].pid : 0;
    cmt_top_sample_free(sample);
    cmt_top_sample(sample, top->sources, top->source_count, &top->names);
    if (*chosen < sample->processes.count && sample->processes.items[*chosen].pid == pid) {
        return;
    }
    *chosen = 0;
    for (size_t i = 0; i < sample->processes.count; i++) {
        *chosen = sample->processes.items[i].pid == pid ? i : *chosen;
    }
}

static void print(const Top *top)
{
    Arena arena = {0};
    Screen screen = cmt_screen_open(&arena, stdout);
    cmt_top_draw_plain(&screen, &top->sample);
    cmt_arena_free(&arena);
    fflush(stdout);
    CMT_EACH (problem, top->sample.problems) {
        cmt_say("%s", *problem);
    }
}

static void print_again_and_again(Top *top)
{
    while (top->sample.may_change && !ferror(stdout)) {
        poll(NULL, 0, top->interval_ms);
        refresh(top);
        putchar('\n');
        print(top);
    }
}

static void draw(const Top *top)
{
    Arena arena = {0};
    char *text = NULL;
    size_t size = 0;
    Screen screen = cmt_screen_open(&arena, stdout);
    screen.height = screen.height ? screen.height : USUAL_HEIGHT;
    screen.out = open_memstream(&text, &size);
    if (screen.out) {
        cmt_top_draw_live(&screen, &top->sample, top->chosen);
        fclose(screen.out);
        cmt_top_terminal_show(text);
    }
    free(text);
    cmt_arena_free(&arena);
}

static int64_t milliseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Shows the sample until the next is due. False if the user quits. */
static bool present(Top *top)
{
    size_t *chosen = &top->chosen;
    int64_t due = milliseconds() + (top->interval_ms ? top->interval_ms : USUAL_INTERVAL_MS);
    TopKey key = KEY_REDRAW;
    while (key != KEY_TIME_IS_UP && key != KEY_QUIT) {
        draw(top);
        int64_t left = due - milliseconds();
        key = cmt_top_terminal_wait(left > 0 ? (int)left : 0);
        *chosen -= key == KEY_UP && *chosen > 0;
        *chosen += key == KEY_DOWN && *chosen + 1 < top->sample.processes.count;
    }
    return key != KEY_QUIT;
}

static void watch(Top *top)
{
    cmt_top_terminal_take();
    while (top->sample.may_change && present(top)) {
        refresh(top);
    }
    cmt_top_terminal_give_back();
    if (!top->sample.may_change) {
        print(top);
    }
}

static int show(Top *top)
{
    const char *terminal = getenv("TERM");
    bool is_screen = isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    refresh(top);
    if (top->once || !top->sample.may_change || (!is_screen && !top->interval_ms)) {
        print(top);
        return top->source_count && top->sample.problems.count ? CMT_EXIT_BAD_INPUT : CMT_EXIT_OK;
    }
    if (is_screen) {
        watch(top);
    } else {
        print(top);
        print_again_and_again(top);
    }
    return CMT_EXIT_OK;
}

static int run(int argc, char **argv)
{
    static const struct argp_option flags[] = {
        {"interval", 'n', "SECONDS", 0, "Time between refreshes (default 1)", 0},
        {"once", OPTION_ONCE, NULL, 0,
         "Print once and exit, as it does off a terminal unless --interval is given", 0},
        {0},
    };
    static const struct argp parser = {
        .options = flags,
        .parser = parse,
        .args_doc = "[PID|JOURNAL...]",
        .doc = "Watch the GPU memory of running profiled processes: those named, or all that you "
               "may read.\vKeys: q quits; the arrows, or j and k, choose a process.",
    };
    Arena arena = {0};
    Top top = {.names = {.arena = &arena}};
    argp_parse(&parser, argc, argv, 0, NULL, &top);
    int status = show(&top);
    cmt_top_sample_free(&top.sample);
    cmt_names_close(&top.names);
    cmt_arena_free(&arena);
    return status;
}

CMT_COMMAND("top", "Watch running processes, live", 4, run);
