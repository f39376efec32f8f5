#include "export/export.h"

#include "base/file.h"
#include "cli/command.h"
#include "report/json.h"
#include "report/query.h"

#include <argp.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum {
    OPTION_AT = 256,
    OPTION_TO,
    OPTION_METRIC,
    OPTION_TABLE,
};

static const struct argp_option export_options[] = {
    {"to", OPTION_TO, "FORMAT", .doc = "html, perfetto, pprof, folded or csv"},
    {"output", 'o', "FILE", .doc = "The file to write; - is standard output"},
    {"at", OPTION_AT, "MOMENT", .doc = "peak (the default), exit, oom or a mark's name"},
    {"device", 'd', "N", .doc = "Export this device, not all"},
    {"metric", OPTION_METRIC, "NAME",
     .doc = "For folded, pprof and html: used (the default), waste, live_count or a bucket, "
            "such as requested"},
    {"table", OPTION_TABLE, "NAME",
     .doc = "For csv: sites (the default), accounts, timeline, calls or findings"},
    {0},
};

typedef struct {
    const char *name;
    void (*write)(ExportJob *job, FILE *out);
    bool has_metric, has_tables;
} Format;

static const Format formats[] = {
    {"html", cmt_export_html, .has_metric = true},
    {"perfetto", cmt_export_perfetto, .has_metric = false},
    {"pprof", cmt_export_pprof, .has_metric = true},
    {"folded", cmt_export_folded, .has_metric = true},
    {"csv", cmt_export_csv, .has_tables = true},
};

typedef struct {
    const char *target, *output;
    const Format *format;
    bool chose_metric, chose_table;
    ExportJob job;
} ExportArguments;

static const char *format_name(int index)
{
    return formats[index].name;
}

static const char *table_name(int table)
{
    static const char *const names[CSV_TABLE_COUNT] = {
        [CSV_SITES] = "sites", [CSV_ACCOUNTS] = "accounts", [CSV_TIMELINE] = "timeline",
        [CSV_CALLS] = "calls", [CSV_FINDINGS] = "findings",
    };
    return names[table];
}

static int parse_choice(struct argp_state *state, const char *option, const char *text,
                        const char *(*name_of)(int), int count)
{
    Arena *arena = ((ExportArguments *)state->input)->job.arena;
    const char *choices = "";
    for (int i = 0; i < count; i++) {
        if (strcasecmp(text, name_of(i)) == 0) {
            return i;
        }
        const char *joint = i == count - 1 ? " or " : ", ";
        choices = cmt_arena_printf(arena, "%s%s%s", choices, i > 0 ? joint : "", name_of(i));
    }
    cmt_say("%s takes %s, not '%s'", option, choices, text);
    argp_state_help(state, stderr, ARGP_HELP_STD_ERR);
    return 0;
}

static int64_t parse_device(struct argp_state *state, const char *text)
{
    char *end = NULL;
    int64_t ordinal = strtoll(text, &end, 10);
    if (end == text || *end || ordinal < 0) {
        cmt_say("--device takes a whole number from 0 up, not '%s'", text);
        argp_state_help(state, stderr, ARGP_HELP_STD_ERR);
    }
    return ordinal;
}

static void check_arguments(struct argp_state *state, const ExportArguments *arguments)
{
    if (!arguments->target) {
        argp_error(state, "name a report");
    } else if (!arguments->format) {
        argp_error(state, "name a format with --to: html, perfetto, pprof, folded or csv");
    } else if (!arguments->output) {
        argp_error(state, "name the file to write with -o, or - for standard output");
    } else if (arguments->chose_metric && !arguments->format->has_metric) {
        argp_error(state, "--metric needs --to folded, pprof or html");
    } else if (arguments->chose_table && !arguments->format->has_tables) {
        argp_error(state, "--table needs --to csv");
    }
}

static error_t parse_option(int key, char *text, struct argp_state *state)
{
    ExportArguments *arguments = state->input;
    ExportJob *job = &arguments->job;
    switch (key) {
    case OPTION_TO:
        arguments->format =
            &formats[parse_choice(state, "--to", text, format_name, CMT_COUNT(formats))];
        return 0;
    case 'o':
        arguments->output = text;
        return 0;
    case OPTION_AT:
        job->moment = text;
        return 0;
    case 'd':
        job->ordinal = parse_device(state, text);
        return 0;
    case OPTION_METRIC:
        job->measure = parse_choice(state, "--metric", text, cmt_measure_name, MEASURE_COUNT);
        arguments->chose_metric = true;
        return 0;
    case OPTION_TABLE:
        job->table = (CsvTable)parse_choice(state, "--table", text, table_name, CSV_TABLE_COUNT);
        arguments->chose_table = true;
        return 0;
    case ARGP_KEY_ARG:
        if (arguments->target) {
            argp_error(state, "name one report");
        }
        arguments->target = text;
        return 0;
    case ARGP_KEY_END:
        check_arguments(state, arguments);
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const char *path_problem(const char *path, const char *output)
{
    struct stat input;
    struct stat existing;
    if (stat(path, &input) != 0) {
        return NULL;
    }
    if (S_ISDIR(input.st_mode)) {
        return "this is a directory; name one report in it";
    }
    return S_ISREG(input.st_mode) && stat(output, &existing) == 0 &&
                   existing.st_dev == input.st_dev && existing.st_ino == input.st_ino
               ? "the export would overwrite this report; name another file with -o"
               : NULL;
}

static int write_export(ExportArguments *arguments)
{
    OutputFile file;
    if (!cmt_output_open(&file, arguments->output)) {
        return cmt_bad_input("%s: %s", arguments->output, strerror(errno));
    }
    arguments->format->write(&arguments->job, file.stream);
    if (!cmt_output_close(&file)) {
        return cmt_bad_input("%s: %s", arguments->output, strerror(errno));
    }
    CMT_EACH (remark, arguments->job.remarks) {
        cmt_say("%s", *remark);
    }
    return CMT_EXIT_OK;
}

static int export_report(ExportArguments *arguments, Report *report)
{
    ExportJob *job = &arguments->job;
    const char *path = NULL;
    const char *conflict = cmt_choose_moment(job->arena, arguments->target, &path, &job->moment);
    if (conflict) {
        return cmt_bad_input("%s", conflict);
    }
    job->moment = job->moment ? job->moment : "peak";
    const char *problem = path_problem(path, arguments->output);
    if (problem) {
        return cmt_bad_input("%s: %s", path, problem);
    }
    problem = cmt_report_read(report, path);
    if (problem) {
        return cmt_bad_input("%s", problem);
    }
    problem = cmt_export_choose(job);
    return problem ? cmt_bad_input("%s: %s", path, problem) : write_export(arguments);
}

static int run_export(int argc, char **argv)
{
    static const struct argp parser = {
        .options = export_options,
        .parser = parse_option,
        .args_doc = "REPORT[@MOMENT] --to FORMAT -o FILE",
        .doc = "Write a report as one HTML page that works offline, or for another tool."
               "\vThe page holds every device and moment: --at, --device and --metric choose "
               "what it opens on.",
    };
    Arena arena = {0};
    Report report = {0};
    ExportArguments arguments = {
        .job = {&arena, &report, .ordinal = CMT_UNKNOWN, .measure = MEASURE_USED}};
    argp_parse(&parser, argc, argv, 0, NULL, &arguments);
    int status = export_report(&arguments, &report);
    cmt_report_free(&report);
    cmt_arena_free(&arena);
    return status;
}

CMT_COMMAND(.name = "export", .summary = "Write a report as HTML, or for another tool", .place = 9,
            .run = run_export);
