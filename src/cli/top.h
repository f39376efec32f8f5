/* The parts of `cumemtrace top`. */
#ifndef CMT_CLI_TOP_H
#define CMT_CLI_TOP_H

#include "compose/compose.h"
#include "view/view.h"

typedef struct {
    Report *report; /* its devices' "exit" is the present */
    int64_t pid;    /* as this machine numbers it, where that is known */
    bool is_running;
} Watched;

/* One look at the processes. Start from {0}. */
typedef struct {
    Arena arena;
    CMT_LIST(Watched) processes;
    TextList problems; /* one for each source that gave no report */
    bool may_change;   /* a source is still running */
} Sample;

/* top_sample.c. A source is a process id or a journal; with none, it looks at every process. */
void cmt_top_sample(Sample *sample, char **sources, int source_count, NameCache *names);
void cmt_top_sample_free(Sample *sample);

/* top_frame.c */
/* Fits the screen's height, with the chosen process in detail and a last line of keys. */
void cmt_top_draw_live(const Screen *screen, const Sample *sample, size_t chosen);
/* Every process in detail. */
void cmt_top_draw_plain(const Screen *screen, const Sample *sample);

/* top_terminal.c. The terminal is put back at exit, on a signal, and while suspended. */
typedef enum {
    KEY_TIME_IS_UP,
    KEY_REDRAW,
    KEY_UP,
    KEY_DOWN,
    KEY_QUIT,
} TopKey;
void cmt_top_terminal_take(void);
void cmt_top_terminal_give_back(void);
/* Replaces what is on the screen with these lines, each ending in a newline. The last goes on
 * the bottom row. */
void cmt_top_terminal_show(const char *lines);
TopKey cmt_top_terminal_wait(int milliseconds);

#endif
