#include "plan/forecast.h"

#include "plan/byte_table.h"

enum {
    MOST_ROWS = 20,
    MOST_WRAPS = 5
};

/* "2 MiB (2,097,152 B)" */
static const char *both_ways(Arena *arena, uint64_t bytes)
{
    ShortText rounded = cmt_request_bytes(bytes);
    return bytes < CMT_KIB
               ? cmt_arena_text(arena, rounded.text)
               : cmt_arena_printf(arena, "%s (%s B)", rounded.text, cmt_grouped(bytes).text);
}

/* The end of the calls from `first` on that one row can stand for. */
static size_t end_of_alike(const Forecast *forecast, size_t first)
{
    const PlannedCall *calls = forecast->script->calls.items;
    size_t end = first + 1;
    while (end < forecast->script->calls.count && end != forecast->first_failure &&
           calls[end].bytes == calls[first].bytes && calls[end].is_free == calls[first].is_free &&
           forecast->deltas[end] == forecast->deltas[first]) {
        end++;
    }
    return end;
}

static void print_calls(const Screen *screen, const Forecast *forecast, bool all_calls)
{
    static const TableColumn columns[] = {
        {"call", .right = true},       {.title = ""},
        {"asks", .right = true},       {"each takes", .right = true},
        {"free after", .right = true},
    };
    Table table = {screen, .indent = 2, .columns = columns, .column_count = CMT_COUNT(columns)};
    Arena *arena = screen->arena;
    size_t count = forecast->script->calls.count;
    int64_t free_bytes = forecast->free_bytes;
    size_t first = 0;
    for (size_t rows = 0; first < count && (all_calls || rows < MOST_ROWS); rows++) {
        const PlannedCall *call = &forecast->script->calls.items[first];
        size_t end = end_of_alike(forecast, first);
        int64_t delta = forecast->deltas[first];
        free_bytes -= delta * (int64_t)(end - first);
        Tone tone = first >= forecast->first_failure ? TONE_RED : delta ? TONE_PLAIN : TONE_DIM;
        cmt_table_cell(&table, tone,
                       end - first > 1 ? cmt_arena_printf(arena, "%zu-%zu", first + 1, end)
                                       : cmt_arena_printf(arena, "%zu", end));
        cmt_table_cell(&table, tone, call->is_free ? "free" : "alloc");
        cmt_table_cell(&table, tone, cmt_grouped(call->bytes).text);
        cmt_table_cell(&table, tone, cmt_signed_grouped(arena, delta));
        cmt_table_cell(&table, tone, cmt_signed_grouped(arena, free_bytes));
        first = end;
    }
    cmt_table_print(&table);
    if (first < count) {
        CMT_SAY(screen, TONE_DIM, "  and %s more; --all lists them",
                cmt_grouped(count - first).text);
    }
    fputc('\n', screen->out);
}

static void print_totals(const Screen *screen, const Forecast *forecast)
{
    int64_t peak = forecast->peak_bytes;
    Table table = cmt_byte_table(screen);
    cmt_byte_row(&table, TONE_PLAIN, "requested", forecast->requested_bytes);
    cmt_byte_row(&table, TONE_PLAIN, "+ waste", peak - forecast->requested_bytes);
    cmt_byte_row(&table, TONE_BOLD, "= peak", peak);
    cmt_byte_row(&table, TONE_PLAIN, "+ context", forecast->profile->context_bytes);
    cmt_byte_row(&table, TONE_BOLD, "= total", peak + forecast->profile->context_bytes);
    cmt_table_print(&table);
    fputc('\n', screen->out);
}

static void print_verdict(const Screen *screen, const Forecast *forecast)
{
    const Script *script = forecast->script;
    bool fails = forecast->first_failure < script->calls.count;
    if (fails) {
        CMT_SAY(screen, TONE_RED, "Does not fit: call %zu (%s %u) fails. The peak is %s too high.",
                forecast->first_failure + 1, cmt_script_place_name(script, forecast->first_failure),
                script->calls.items[forecast->first_failure].place,
                cmt_bytes(-forecast->spare_bytes).text);
    } else if (script->repeated_bytes) {
        CMT_SAY(screen, forecast->fits ? TONE_GREEN : TONE_RED, "%s: N = %s requests of %s.",
                forecast->fits ? "Fits" : "Does not fit",
                cmt_grouped((uint64_t)forecast->largest_count).text,
                cmt_request_bytes(script->repeated_bytes).text);
    } else {
        CMT_SAY(screen, forecast->complete ? TONE_GREEN : TONE_YELLOW,
                "Fits%s, with %s to spare at the peak.",
                forecast->complete ? "" : " as far as it is planned",
                cmt_bytes(forecast->spare_bytes > 0 ? forecast->spare_bytes : 0).text);
    }
    if (forecast->largest_request_bytes != CMT_UNKNOWN) {
        CMT_SAY(screen, TONE_PLAIN, "Largest request that %s: %s.",
                forecast->fits ? "still fits" : "fits in its place",
                both_ways(screen->arena, (uint64_t)forecast->largest_request_bytes));
    }
}

static void print_advice(const Screen *screen, const Forecast *forecast)
{
    const Script *script = forecast->script;
    if (forecast->packing_saves_bytes) {
        CMT_SAY(screen, TONE_PLAIN, "Packing the requests into one buffer would save %s.",
                cmt_bytes(forecast->packing_saves_bytes).text);
    }
    if (forecast->reordering_saves_bytes) {
        CMT_SAY(screen, TONE_PLAIN, "Allocating the largest first would save %s.",
                cmt_bytes(forecast->reordering_saves_bytes).text);
    }
    for (size_t i = 0; i < script->wraps.count && i < MOST_WRAPS; i++) {
        const IntWrap *wrap = &script->wraps.items[i];
        CMT_SAY(screen, TONE_YELLOW,
                "Warning: %s would wrap in a 32-bit int, and %s would then ask for %s, not %s. "
                "Cast the first factor to size_t.",
                wrap->int_part, wrap->expression, both_ways(screen->arena, wrap->wrapped_bytes),
                both_ways(screen->arena, wrap->bytes));
    }
    if (script->wraps.count > MOST_WRAPS) {
        CMT_SAY(screen, TONE_YELLOW, "More products would wrap; --format json lists all %zu.",
                script->wraps.count);
    }
    CMT_EACH (note, script->notes) {
        cmt_wrap(screen, 0, 0, TONE_YELLOW, *note);
    }
}

void cmt_forecast_print(const Screen *screen, const Forecast *forecast, bool all_calls)
{
    const Profile *profile = forecast->profile;
    CMT_SAY(screen, TONE_BOLD, "%s%s, with %s free", *profile->name ? profile->name : "A card",
            profile->simulated ? " (simulated)" : "",
            both_ways(screen->arena, (uint64_t)forecast->free_bytes));
    fputc('\n', screen->out);
    if (forecast->script->calls.count > 0) {
        print_calls(screen, forecast, all_calls);
    }
    print_totals(screen, forecast);
    print_verdict(screen, forecast);
    print_advice(screen, forecast);
}
