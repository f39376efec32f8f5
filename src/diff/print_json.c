/* The format of schema/diff-check-1.schema.json. */
#include "base/text.h"
#include "diff/print.h"
#include "report/json_document.h"

static const char *const side_names[SIDES] = {"old", "new"};

static cJSON *add_object(cJSON *parent, const char *name)
{
    return cmt_json_add(parent, name, cJSON_CreateObject());
}

static cJSON *add_array(cJSON *parent, const char *name)
{
    return cmt_json_add(parent, name, cJSON_CreateArray());
}

static void add_number(cJSON *parent, const char *name, int64_t number)
{
    cmt_json_add(parent, name, cmt_json_signed(number));
}

/* For a report's text, which is UTF-8 already. */
static void add_text(cJSON *parent, const char *name, const char *text)
{
    cmt_json_add(parent, name, cmt_json_text(text));
}

/* For text that may hold a path or an argument, which are any bytes. */
static void add_bytes(Arena *arena, cJSON *parent, const char *name, const char *bytes)
{
    add_text(parent, name, cmt_text_utf8(arena, bytes));
}

static void add_change(cJSON *parent, int64_t old, int64_t new)
{
    add_number(parent, "old_bytes", old);
    add_number(parent, "new_bytes", new);
    add_number(parent, "change_bytes", cmt_change(old, new));
}

static const char *status_of(const bool present[SIDES])
{
    return !present[OLD] ? "new" : !present[NEW] ? "vanished" : "paired";
}

static void add_sites(cJSON *parent, const SiteChanges *changes)
{
    cJSON *sites = add_array(parent, "sites");
    CMT_EACH (change, changes->largest) {
        cJSON *site = add_object(sites, NULL);
        add_text(site, "key", change->key);
        add_text(site, "status",
                 change->by_library ? "paired-by-library" : status_of(change->present));
        add_text(site, "api", change->api);
        add_text(site, "kind", change->kind);
        add_text(site, "library", change->library);
        add_text(site, "label", change->label);
        add_text(site, "function", change->function);
        add_text(site, "file", change->file);
        add_number(site, "line", change->line);
        add_change(site, change->bytes[OLD], change->bytes[NEW]);
        add_number(site, "old_live_count", change->live_count[OLD]);
        add_number(site, "new_live_count", change->live_count[NEW]);
        cJSON *buckets = add_object(site, "bucket_changes");
        for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            if (change->bucket_changes[bucket] != 0) {
                add_number(buckets, cmt_bucket_name(bucket), change->bucket_changes[bucket]);
            }
        }
    }
}

static void add_job(Arena *arena, cJSON *node, const Job *job)
{
    add_bytes(arena, node, "path", job->path);
    add_number(node, "report_count", (int64_t)job->processes.count);
    cmt_json_add(node, "simulated", cJSON_CreateBool(job->simulated));
    add_number(node, "world_size", job->world_size);
    cJSON *missing = add_array(node, "missing_ranks");
    CMT_EACH (range, job->missing_ranks) {
        cJSON *item = add_object(missing, NULL);
        add_number(item, "first", range->first);
        add_number(item, "last", range->last);
    }
    cJSON *odd_ranks = add_array(node, "odd_ranks");
    CMT_EACH (odd, job->odd_ranks) {
        cJSON *item = add_object(odd_ranks, NULL);
        add_text(item, "program", odd->process->program);
        add_number(item, "rank", odd->process->rank);
        add_number(item, "used_bytes", odd->used_bytes);
        add_number(item, "usual_bytes", odd->usual_bytes);
        add_text(item, "bucket", cmt_bucket_name(odd->bucket));
    }
}

static void add_surrounding(cJSON *node, const Surrounding *change)
{
    add_text(node, "kind", cmt_surrounding_kind_name(change->kind));
    add_text(node, "name", change->name);
    for (int side = OLD; side < SIDES; side++) {
        add_text(node, side_names[side], change->values[side]);
    }
    add_number(node, "process_count", (int64_t)change->process_count);
}

static void add_comparison(Arena *arena, cJSON *node, const Comparison *comparison)
{
    add_text(node, "program", comparison->process->program);
    add_number(node, "rank", comparison->process->rank);
    add_number(node, "device", comparison->device);
    add_text(node, "status", status_of(comparison->present));
    for (int side = OLD; side < SIDES; side++) {
        cJSON *source = add_object(node, side_names[side]);
        add_bytes(arena, source, "path", comparison->paths[side]);
        add_bytes(arena, source, "moment", comparison->moments[side]);
    }
    cJSON *figures = add_object(node, "figures");
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++) {
        add_change(add_object(figures, cmt_figure_name(figure)),
                   comparison->figures[OLD].bytes[figure], comparison->figures[NEW].bytes[figure]);
    }
    add_sites(node, &comparison->sites);
}

static void add_gate(Arena *arena, cJSON *node, const Gate *gate)
{
    add_bytes(arena, node, "option", cmt_gate_option(arena, gate));
    add_text(node, "verdict", cmt_verdict_name(cmt_gate_verdict(gate)));
    cJSON *counts = add_object(node, "counts");
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        add_number(counts, cmt_verdict_name(verdict), (int64_t)gate->counts[verdict]);
    }
    cJSON *cases = add_array(node, "cases");
    CMT_EACH (judged, gate->gravest) {
        cJSON *item = add_object(cases, NULL);
        add_text(item, "verdict", cmt_verdict_name(judged->verdict));
        add_bytes(arena, item, "message", judged->message);
        add_bytes(arena, item, "path", judged->path);
        add_number(item, "rank", judged->rank);
        add_number(item, "device", judged->device);
        add_change(item, judged->old_bytes, judged->bytes);
        add_number(item, "limit_bytes", judged->allowed_bytes);
        add_sites(item, &judged->causes);
    }
}

static void add_notes(Arena *arena, cJSON *list, const Review *review)
{
    static const char *const kinds[NOTE_KIND_COUNT] = {"simulated", "missing",     "incomplete",
                                                       "odd-rank",  "new-finding", "unused-ignore"};
    for (NoteKind kind = 0; kind < NOTE_KIND_COUNT; kind++) {
        CMT_EACH (text, review->notes[kind].first) {
            cJSON *note = add_object(list, NULL);
            add_text(note, "kind", kinds[kind]);
            add_bytes(arena, note, "message", *text);
        }
    }
}

void cmt_review_print_json(const Review *review, FILE *out)
{
    Arena arena = {0};
    bool is_diff = cmt_review_is_diff(review);
    cJSON *root = cJSON_CreateObject();
    add_text(root, "schema", is_diff ? "cumemtrace-diff/1" : "cumemtrace-check/1");
    add_text(root, "tool_version", CMT_VERSION);
    add_text(root, "verdict",
             review->gates.count ? cmt_verdict_name(cmt_review_verdict(review)) : NULL);
    for (int side = is_diff ? OLD : NEW; side < SIDES; side++) {
        add_job(&arena, add_object(root, side_names[side]), &review->jobs[side]);
    }
    if (is_diff) {
        cJSON *surroundings = add_array(root, "surroundings");
        CMT_EACH (change, review->surroundings) {
            add_surrounding(add_object(surroundings, NULL), change);
        }
        cJSON *comparisons = add_array(root, "comparisons");
        CMT_EACH (comparison, review->comparisons) {
            add_comparison(&arena, add_object(comparisons, NULL), comparison);
        }
    }
    add_notes(&arena, add_array(root, "notes"), review);
    cJSON *gates = add_array(root, "gates");
    CMT_EACH (gate, review->gates) {
        add_gate(&arena, add_object(gates, NULL), gate);
    }
    cmt_json_print(out, root, true);
    cmt_arena_free(&arena);
}
