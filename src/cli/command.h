/* A subcommand of `cumemtrace`. Each file declares its own with CMT_COMMAND. */
#ifndef CMT_COMMAND_H
#define CMT_COMMAND_H

enum {
    CMT_EXIT_OK = 0,
    CMT_EXIT_FAILED = 1, /* a gate failed, or a plan does not fit */
    CMT_EXIT_BAD_INPUT = 2,
    CMT_EXIT_CANNOT_JUDGE = 3,
};

typedef struct {
    const char *name;
    const char *summary;
    int place; /* in the list that --help prints */
    /* argv[0] is "cumemtrace NAME", ready for argp_parse. Returns the exit status. */
    int (*run)(int argc, char **argv);
} Command;

#define CMT_COMMAND(...)                                                                           \
    static const Command *const registered_command                                                 \
        __attribute__((section("cmt_commands"), used)) = &(const Command)                          \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Prints "cumemtrace: " and the message, made printable, on standard error. */
void cmt_say(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define cmt_bad_input(...) (cmt_say(__VA_ARGS__), CMT_EXIT_BAD_INPUT)

#endif
