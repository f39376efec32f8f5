#include "symbols/lines.h"

#include "symbols/names.h"

#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Each address is asked twice, and the second answer kept. The first time that addr2line meets an
 * inlined C++ function with internal linkage, it gives the name of the function around it.
 * (Where the two start at the same byte, it always does.) */
#define QUESTION "0x%016" PRIx64 "\n"

/* A file in memory, not a pipe, so that neither side can block on the other. */
static FILE *write_questions(const CodeAddress *addresses, size_t count)
{
    int descriptor = memfd_create("addresses", MFD_CLOEXEC);
    FILE *questions = descriptor < 0 ? NULL : fdopen(descriptor, "w+");
    if (!questions) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        fprintf(questions, QUESTION QUESTION, addresses[i].offset - 1, addresses[i].offset - 1);
    }
    /* One more, whose echo shows that the last answer is whole. */
    fprintf(questions, QUESTION, UINT64_MAX);
    rewind(questions);
    return questions;
}

static bool start_addr2line(pid_t *child, const char *path, int input, int output)
{
    char *arguments[] = {"addr2line", "-a", "-f", "-i", "-e", (char *)path, NULL};
    /* Nothing of ours: no preloaded library, no translated output, no debuginfod server. */
    char *environment[] = {NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    int failure = posix_spawnp(child, arguments[0], &actions, NULL, arguments, environment);
    posix_spawn_file_actions_destroy(&actions);
    return failure == 0;
}

static int64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* What arrives until the end of the pipe or of the time, for the caller to free; or NULL. */
static char *read_answers(int pipe_end, int limit_ms)
{
    char *text = NULL;
    size_t size = 0;
    FILE *memory = open_memstream(&text, &size);
    if (!memory) {
        return NULL;
    }
    int64_t deadline = now_ms() + limit_ms;
    for (int64_t left = limit_ms; left > 0; left = deadline - now_ms()) {
        if (poll(&(struct pollfd){.fd = pipe_end, .events = POLLIN}, 1, (int)left) <= 0) {
            continue;
        }
        char piece[1 << 16];
        ssize_t count = read(pipe_end, piece, sizeof piece);
        if (count <= 0 || fwrite(piece, (size_t)count, 1, memory) != 1) {
            break;
        }
    }
    fclose(memory);
    return text;
}

static char *ask(const char *path, FILE *questions, int limit_ms)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return NULL;
    }
    pid_t child = 0;
    bool started = start_addr2line(&child, path, fileno(questions), ends[1]);
    close(ends[1]);
    char *answers = started ? read_answers(ends[0], limit_ms) : NULL;
    close(ends[0]);
    if (started && waitpid(child, NULL, WNOHANG) == 0) {
        kill(child, SIGKILL);
        waitpid(child, NULL, 0);
    }
    return answers;
}

/* `location` is "FILE:LINE", perhaps with " (discriminator N)"; question marks mean unknown. */
static SourcePlace parse_place(Arena *arena, const char *function, char *location)
{
    SourcePlace place = {0};
    if (function[0] && strcmp(function, "??") != 0) {
        place.function = cmt_function_name(arena, function);
    }
    char *colon = strrchr(location, ':');
    int64_t line = colon ? strtoll(colon + 1, NULL, 10) : 0;
    if (line > 0) {
        *colon = '\0';
        place.file = cmt_arena_text(arena, location);
        place.line = line;
    }
    return place;
}

/* An answer is the address again, then two lines for each place. Cuts the next one off `*text`
 * and gives its places; NULL if it is not about `address` or may be cut short. */
static char *take_answer(char **text, uint64_t address)
{
    char echo[32];
    size_t length = (size_t)snprintf(echo, sizeof echo, QUESTION, address);
    if (strncmp(*text, echo, length) != 0) {
        return NULL;
    }
    char *places = *text + length;
    for (char *end = strchr(places, '\n'); end; end = strchr(end + 1, '\n')) {
        if (strncmp(end + 1, "0x", 2) == 0 && strspn(end + 3, "0123456789abcdef") == 16) {
            *end = '\0';
            *text = end + 1;
            return places;
        }
    }
    return NULL;
}

static void add_places(Arena *arena, char *places, CodeAddress *address)
{
    while (places) {
        const char *function = strsep(&places, "\n");
        char *location = strsep(&places, "\n");
        if (!location) {
            address->places.count = 0; /* A line break in a name has shifted the lines. */
            return;
        }
        *CMT_PUSH(arena, address->places) = parse_place(arena, function, location);
    }
    /* With no line, addr2line has only guessed from the nearest symbol. */
    if (address->places.count == 1 && !address->places.items[0].file) {
        address->places.count = 0;
    }
}

void cmt_find_lines(Arena *arena, const char *path, CodeAddress *addresses, size_t count,
                    int limit_ms)
{
    FILE *questions = write_questions(addresses, count);
    if (!questions) {
        return;
    }
    char *answers = ask(path, questions, limit_ms);
    fclose(questions);
    char *rest = answers;
    for (size_t i = 0; answers && i < count && take_answer(&rest, addresses[i].offset - 1); i++) {
        add_places(arena, take_answer(&rest, addresses[i].offset - 1), &addresses[i]);
    }
    free(answers);
}
