/* Signals act at once, from their handlers, because naming a large program's code can take seconds.
 */
#include "cli/top.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

/* The other screen, the cursor, and wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

static struct termios before;
static bool has_keys;
static volatile sig_atomic_t is_taken, must_redraw;

static void send(const char *codes)
{
    if (write(STDOUT_FILENO, codes, strlen(codes)) < 0) {
        return; /* the terminal has gone */
    }
}

static void enter(void)
{
    if (has_keys) {
        struct termios keys = before;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VMIN] = 1;
        keys.c_cc[VTIME] = 0;
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    is_taken = true;
    send(ENTER);
}

void cmt_top_terminal_give_back(void)
{
    if (is_taken) {
        send(LEAVE);
        if (has_keys) {
            tcsetattr(STDIN_FILENO, TCSANOW, &before);
        }
        is_taken = false;
    }
}

static void on_signal(int number)
{
    int saved_errno = errno;
    must_redraw = true;
    if (number != SIGWINCH) {
        bool was_taken = is_taken;
        cmt_top_terminal_give_back();
        if (number == SIGINT) {
            _exit(0);
        }
        /* It ends the process, or stops it until it is continued. */
        struct sigaction ours;
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, &ours);
        raise(number);
        sigaction(number, &ours, NULL);
        if (was_taken) {
            enter();
        }
    }
    errno = saved_errno;
}

void cmt_top_terminal_take(void)
{
    static const int signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH};
    has_keys = tcgetattr(STDIN_FILENO, &before) == 0;
    const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART | SA_NODEFER};
    for (size_t i = 0; i < CMT_COUNT(signals); i++) {
        sigaction(signals[i], &action, NULL);
    }
    atexit(cmt_top_terminal_give_back);
    enter();
}

void cmt_top_terminal_show(const char *lines)
{
    /* Line by line, since clearing the whole screen first would flicker. */
    fputs("\033[H", stdout);
    for (const char *line = lines, *end; (end = strchr(line, '\n')); line = end + 1) {
        printf(end[1] ? "\033[2K%.*s\n" : "\033[J\033[9999;1H%.*s", (int)(end - line), line);
    }
    fflush(stdout);
}

TopKey cmt_top_terminal_wait(int milliseconds)
{
    struct pollfd input = {has_keys ? STDIN_FILENO : -1, POLLIN, 0};
    int ready = must_redraw ? -1 : poll(&input, 1, milliseconds);
    must_redraw = false;
    if (ready <= 0) {
        return ready == 0 ? KEY_TIME_IS_UP : KEY_REDRAW;
    }
    char key = 0;
    if (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q') {
        return KEY_QUIT;
    }
    /* An arrow sends ESC [ A or ESC [ B. */
    return key == 'k' || key == 'A' ? KEY_UP : key == 'j' || key == 'B' ? KEY_DOWN : KEY_REDRAW;
}
