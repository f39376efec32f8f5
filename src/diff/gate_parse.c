#include "diff/gate.h"

#include "findings/findings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static char *trimmed(char *text)
{
    text += strspn(text, " ");
    for (char *end = text + strlen(text); end > text && end[-1] == ' ';) {
        *--end = '\0';
    }
    return text;
}

static bool cut_suffix(char *text, const char *suffix)
{
    size_t length = strlen(text);
    bool found =
        length >= strlen(suffix) && strcasecmp(text + length - strlen(suffix), suffix) == 0;
    if (found) {
        text[length - strlen(suffix)] = '\0';
    }
    return found;
}

static const char *unknown_figure(Arena *arena, const char *name)
{
    const char *message = cmt_arena_printf(arena, "'%s' is not a bucket; use one of", name);
    for (Figure figure = 0; figure < FIGURE_OTHER_PROCESSES; figure++) {
        message =
            cmt_arena_printf(arena, "%s%s %s", message, figure ? "," : "", cmt_figure_name(figure));
    }
    return message;
}

/* A mark's name may hold dots, so the figure is what follows the last. */
static const char *parse_metric(Arena *arena, Gate *gate, char *metric)
{
    cut_suffix(metric, "_bytes");
    char *dot = strrchr(metric, '.');
    const char *name = dot ? dot + 1 : metric;
    while (gate->figure < FIGURE_COUNT && strcasecmp(name, cmt_figure_name(gate->figure)) != 0) {
        gate->figure++;
    }
    if (gate->figure == FIGURE_COUNT) {
        return unknown_figure(arena, name);
    }
    if (gate->figure >= FIGURE_OTHER_PROCESSES) {
        return cmt_arena_printf(
            arena, "'%s' depends on other programs, so it cannot be a gate; use 'used'", name);
    }
    if (!dot) {
        return NULL;
    }
    *dot = '\0';
    /* peak.context.streams, as in the JSON, is peak.streams. */
    if (gate->figure >= FIGURE_ITEMS && gate->figure < FIGURE_USED) {
        if (strcmp(metric, "context") == 0) {
            return NULL;
        }
        cut_suffix(metric, ".context");
    }
    gate->moment = metric;
    return *metric ? NULL : "there is no moment before the dot";
}

static bool parse_percentage(Gate *gate, const char *text)
{
    char *end = NULL;
    double percent = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789.") || percent > 1e9 ||
        strcmp(end + strspn(end, " "), "%") != 0 || gate->limit_millionths != CMT_UNKNOWN) {
        return false;
    }
    gate->limit_millionths = llround(percent * 1e6);
    return true;
}

static bool parse_size(Gate *gate, const char *text)
{
    uint64_t bytes = 0;
    const char *end = cmt_parse_size(text, &bytes);
    if (!end || *end || bytes > INT64_MAX || gate->limit_bytes != CMT_UNKNOWN) {
        return false;
    }
    gate->limit_bytes = (int64_t)bytes;
    return true;
}

static const char *parse_limit(Gate *gate, char *limit)
{
    /* 0,5% and 1,500 are numbers in some countries' hands, and must not be read as two limits. */
    const char *comma = strchr(limit, ',');
    if (comma && comma > limit && isdigit((unsigned char)comma[-1])) {
        return "a comma parts a percentage from a size with its unit; write decimals with a point";
    }
    if (comma && gate->kind == GATE_CEILING) {
        return "it takes one limit; give the option twice for two";
    }
    for (char *part; (part = strsep(&limit, ","));) {
        part = trimmed(part);
        if (!parse_percentage(gate, part) && !parse_size(gate, part)) {
            return gate->kind == GATE_CEILING ? "the limit should look like 16MiB or 5%"
                                              : "the limit should look like 16MiB, 5% or 5%,16MiB";
        }
    }
    return NULL;
}

/* A misspelt rule would pass for ever, so it is refused. */
static const char *parse_rule(Arena *arena, const char *text)
{
    static const char *const others[] = {"error", "warning", "info", "odd-rank"};
    const char *message = "it is neither a severity nor a rule; use one of";
    for (size_t i = 0;; i++) {
        const char *name = i < CMT_COUNT(others) ? others[i] : cmt_rule_name(i - CMT_COUNT(others));
        if (!name || strcmp(name, text) == 0) {
            return name ? NULL : message;
        }
        message = cmt_arena_printf(arena, "%s%s %s", message, i ? "," : "", name);
    }
}

const char *cmt_gate_parse(Arena *arena, Gate *gate, GateKind kind, const char *text)
{
    *gate = (Gate){
        .kind = kind, .text = text, .limit_bytes = CMT_UNKNOWN, .limit_millionths = CMT_UNKNOWN};
    if (kind == GATE_FINDING) {
        return parse_rule(arena, text);
    }
    char *metric = cmt_arena_text(arena, text);
    char *equals = strrchr(metric, '=');
    if (!equals) {
        return "write METRIC=LIMIT, such as peak.used=16MiB";
    }
    *equals = '\0';
    const char *fault = parse_metric(arena, gate, trimmed(metric));
    return fault ? fault : parse_limit(gate, equals + 1);
}
