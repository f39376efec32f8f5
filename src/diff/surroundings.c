#include "diff/surroundings.h"

#include "diff/order.h"

typedef struct {
    SurroundingKind kind;
    const char *name, *value;
    int side;
} Fact;

typedef struct {
    Arena scratch;
    int side;
    CMT_LIST(Fact) facts;
} Survey;

const char *cmt_surrounding_kind_name(SurroundingKind kind)
{
    static const char *const names[] = {"driver", "card", "library", "variable", "label", "run"};
    return names[kind];
}

static void add_fact(Survey *survey, SurroundingKind kind, const char *name, const char *value)
{
    if (value) {
        *CMT_PUSH(&survey->scratch, survey->facts) = (Fact){kind, name, value, survey->side};
    }
}

static void add_size(Survey *survey, const char *name, int64_t bytes)
{
    if (bytes != CMT_UNKNOWN) {
        add_fact(survey, AROUND_CARD, name,
                 cmt_arena_printf(&survey->scratch, "%s B", cmt_grouped((uint64_t)bytes).text));
    }
}

/* A library goes by its name up to ".so", so that an upgrade is one change and not two. */
static void add_module(Survey *survey, const ReportModule *module)
{
    const char *file = basename(module->path);
    const char *version = strstr(file, ".so.");
    const char *build = module->build_id
                            ? cmt_arena_printf(&survey->scratch, "%.12s", module->build_id)
                            : "no build id";
    add_fact(
        survey, AROUND_LIBRARY,
        version ? cmt_arena_printf(&survey->scratch, "%.*s.so", (int)(version - file), file) : file,
        version ? cmt_arena_printf(&survey->scratch, "%s (%s)", version + strlen(".so."), build)
                : build);
}

static const char *joined(Arena *arena, const TextList *texts, size_t first, const char *separator)
{
    size_t size = 1;
    for (size_t i = first; i < texts->count; i++) {
        size += strlen(texts->items[i]) + strlen(separator);
    }
    char *text = cmt_arena_alloc(arena, size, 1);
    char *end = text;
    for (size_t i = first; i < texts->count; i++) {
        end = stpcpy(stpcpy(end, i > first ? separator : ""), texts->items[i]);
    }
    return texts->count > first ? text : NULL;
}

static void add_facts(Survey *survey, const Report *report)
{
    const ReportEnvironment *environment = &report->environment;
    add_fact(survey, AROUND_DRIVER, "kernel driver", environment->kernel_driver_version);
    add_fact(survey, AROUND_DRIVER, "driver library", environment->libcuda_version);
    add_fact(survey, AROUND_DRIVER, "CUDA", environment->cuda_version);
    add_fact(survey, AROUND_DRIVER, "simulated", environment->simulated ? "yes" : "no");
    CMT_EACH (device, report->devices) {
        add_fact(survey, AROUND_CARD, "card", device->name);
        add_size(survey, "card memory", device->total_bytes);
        add_size(survey, "driver reserve", device->driver_reserved_bytes);
        add_fact(survey, AROUND_RUN, "attribution", device->attribution);
    }
    CMT_EACH (module, report->modules) {
        add_module(survey, module);
    }
    CMT_EACH (variable, environment->variables) {
        add_fact(survey, AROUND_VARIABLE, variable->name, variable->value);
    }
    CMT_EACH (label, report->process.labels) {
        add_fact(survey, AROUND_LABEL, label->name, label->value);
    }
    add_fact(survey, AROUND_RUN, "program", report->process.program);
    add_fact(survey, AROUND_RUN, "arguments",
             joined(&survey->scratch, &report->process.command, 1, " "));
    add_fact(survey, AROUND_RUN, "ended", report->process.ended);
    add_fact(survey, AROUND_RUN, "CUPTI", report->cupti.status);
    add_fact(survey, AROUND_RUN, "cumemtrace", report->tool_version);
}

static int compare_subjects(const Fact *left, const Fact *right)
{
    int order = CMT_ORDER(left->kind, right->kind);
    return order ? order : strcmp(left->name, right->name);
}

static int by_subject_then_value(const void *left, const void *right)
{
    int order = compare_subjects(left, right);
    return order ? order : strcmp(((const Fact *)left)->value, ((const Fact *)right)->value);
}

void cmt_surroundings_add(Arena *arena, SurroundingList *changes,
                          const Report *const reports[SIDES])
{
    Survey survey = {0};
    for (survey.side = OLD; survey.side < SIDES; survey.side++) {
        add_facts(&survey, reports[survey.side]);
    }
    CMT_SORT(survey.facts, by_subject_then_value);
    const Fact *facts = survey.facts.items;
    for (size_t first = 0, end = 0; first < survey.facts.count; first = end) {
        /* A subject can have several values: two cards, or two libraries of one name. */
        TextList values[SIDES] = {{0}, {0}};
        for (; end < survey.facts.count && compare_subjects(&facts[first], &facts[end]) == 0;
             end++) {
            TextList *seen = &values[facts[end].side];
            if (seen->count == 0 || strcmp(seen->items[seen->count - 1], facts[end].value) != 0) {
                *CMT_PUSH(&survey.scratch, *seen) = facts[end].value;
            }
        }
        const char *old = joined(&survey.scratch, &values[OLD], 0, ", ");
        const char *new = joined(&survey.scratch, &values[NEW], 0, ", ");
        if (cmt_order_texts(old, new) != 0) {
            *CMT_PUSH(arena, *changes) =
                (Surrounding){facts[first].kind,
                              cmt_arena_text(arena, facts[first].name),
                              {cmt_arena_text(arena, old), cmt_arena_text(arena, new)},
                              1};
        }
    }
    cmt_arena_free(&survey.scratch);
}

static int compare_changes(const void *left_item, const void *right_item)
{
    const Surrounding *left = left_item;
    const Surrounding *right = right_item;
    int order = CMT_ORDER(left->kind, right->kind);
    order = order ? order : strcmp(left->name, right->name);
    order = order ? order : cmt_order_texts(left->values[OLD], right->values[OLD]);
    return order ? order : cmt_order_texts(left->values[NEW], right->values[NEW]);
}

void cmt_surroundings_merge(SurroundingList *changes)
{
    CMT_SORT(*changes, compare_changes);
    size_t kept = 0;
    CMT_EACH (change, *changes) {
        if (kept > 0 && compare_changes(&changes->items[kept - 1], change) == 0) {
            changes->items[kept - 1].process_count += change->process_count;
        } else {
            changes->items[kept++] = *change;
        }
    }
    changes->count = kept;
}
