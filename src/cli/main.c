#include "base/text.h"
#include "cli/command.h"

#include <argp.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *argp_program_version = "cumemtrace " CMT_VERSION;

extern const Command *const __start_cmt_commands[] __attribute__((weak));
extern const Command *const __stop_cmt_commands[] __attribute__((weak));

void cmt_say(const char *format, ...)
{
    char message[8192];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    Arena arena = {0};
    fprintf(stderr, "cumemtrace: %s\n", cmt_text_printable(&arena, message));
    cmt_arena_free(&arena);
}

static error_t run_command(int key, char *name, struct argp_state *state)
{
    if (key == ARGP_KEY_NO_ARGS) {
        argp_help(state->root_argp, stderr, ARGP_HELP_STD_HELP, state->name);
        exit(CMT_EXIT_BAD_INPUT);
    }
    if (key != ARGP_KEY_ARG) {
        return ARGP_ERR_UNKNOWN;
    }
    int *status = state->input;
    char **argv = state->argv + state->next - 1;
    int argc = state->argc - state->next + 1;
    state->next = state->argc;
    for (const Command *const *each = __start_cmt_commands; each < __stop_cmt_commands; each++) {
        if (strcmp((*each)->name, name) == 0) {
            static char full_name[32];
            snprintf(full_name, sizeof full_name, "cumemtrace %s", name);
            argv[0] = full_name;
            *status = (*each)->run(argc, argv);
            return 0;
        }
    }
    *status = cmt_bad_input("there is no command '%s'; 'cumemtrace --help' lists them", name);
    return 0;
}

int main(int argc, char **argv)
{
    argp_err_exit_status = CMT_EXIT_BAD_INPUT;
    struct argp_option options[32] = {{.doc = "Commands:", .group = 1}};
    struct argp_option *option = options + 1;
    for (const Command *const *each = __start_cmt_commands; each < __stop_cmt_commands; each++) {
        *option++ = (struct argp_option){.name = (*each)->name,
                                         .flags = OPTION_DOC | OPTION_NO_USAGE,
                                         .doc = (*each)->summary,
                                         .group = 1 + (*each)->place};
    }
    *option = (struct argp_option){.doc = "Options:", .group = -1};
    const struct argp parser = {
        .options = options,
        .parser = run_command,
        .args_doc = "COMMAND [ARGUMENT...]",
        .doc = "Find out where a CUDA program's GPU memory went."
               "\v'cumemtrace COMMAND --help' describes a command.",
    };
    int status = CMT_EXIT_OK;
    argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &status);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return cmt_bad_input("cannot write to standard output: %s", strerror(errno));
    }
    return status;
}
