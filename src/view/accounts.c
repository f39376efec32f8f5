/* The bars, and the table that runs from the card's total down to the free figure. */
#include "view/parts.h"

#include <math.h>

/* Each share has a shape as well as a colour, so that the bars read without one. */
typedef struct {
    const char *glyph;
    Tone tone;
} Look;

static const Look reserve_look = {"▂", TONE_DIM};
static const Look others_look = {"▄", TONE_MAGENTA};
static const Look cached_look = {"▓", TONE_CYAN};
static const Look free_look = {"·", TONE_DIM};
static const Look no_look = {NULL, TONE_PLAIN};

static const struct {
    const char *label, *note;
    Look look;
} buckets[BUCKET_COUNT] = {
    [BUCKET_REQUESTED] = {"requested", "live allocations, as asked for", {"█", TONE_GREEN}},
    [BUCKET_CONTEXT] = {"context", "the driver's own, for this process", {"▒", TONE_BLUE}},
    [BUCKET_GRANULARITY] = {"granularity", "lost to rounding up", {"░", TONE_YELLOW}},
    [BUCKET_FRAGMENTATION] = {"fragmentation",
                              "freed, but in a block still in use",
                              {"▚", TONE_RED}},
    [BUCKET_POOL_CACHE] = {"pool cache", "idle in memory pools", {"▆", TONE_CYAN}},
    [BUCKET_MANAGED] = {"managed", NULL, {"▀", TONE_GREEN}},
    [BUCKET_UNATTRIBUTED] = {"unattributed", "no call explains it", {"?", TONE_RED}},
};

static const struct {
    const char *label, *note;
} items[ITEM_COUNT] = {
    [ITEM_BASE] = {"base", NULL},
    [ITEM_LOCAL_MEMORY] = {"local memory", "a stack for every possible thread"},
    [ITEM_MODULES] = {"modules", "loaded kernels and their data"},
    [ITEM_DEVICE_HEAP] = {"device heap", "for malloc in kernels"},
    [ITEM_STREAMS] = {"streams", NULL},
    [ITEM_GRAPHS] = {"graphs", NULL},
    [ITEM_PAGE_TABLES] = {"page tables", "for pinned and mapped memory"},
};

enum {
    BAR_LABEL_WIDTH = 9,
    MOST_BAR_WIDTH = 100,
    MOST_NEIGHBOURS = 3,
};

typedef struct {
    Look look;
    int64_t bytes;
} Share;

/* Boundaries are rounded, not lengths, so the bar always has its full width. */
static void print_bar(const View *view, const char *label, const Share shares[], size_t count)
{
    const Screen *screen = view->screen;
    double whole = 0;
    for (size_t i = 0; i < count; i++) {
        whole += fmax(0, (double)shares[i].bytes);
    }
    if (whole <= 0) {
        return;
    }
    int width = (screen->width < MOST_BAR_WIDTH ? screen->width : MOST_BAR_WIDTH) - BAR_LABEL_WIDTH;
    fputs(cmt_paint(screen, TONE_DIM, TEXT("%-*s", BAR_LABEL_WIDTH, label)), screen->out);
    double sum = 0;
    long drawn = 0;
    for (size_t i = 0; i < count; i++) {
        char run[4 * MOST_BAR_WIDTH] = "";
        sum += fmax(0, (double)shares[i].bytes);
        for (char *end = run; drawn < lround(sum / whole * width); drawn++) {
            end = stpcpy(end, shares[i].look.glyph);
        }
        fputs(cmt_paint(screen, shares[i].look.tone, run), screen->out);
    }
    fputc('\n', screen->out);
}

static void print_bars(const View *view)
{
    const ReportSnapshot *moment = view->moment;
    int64_t cached = cmt_framework_cache(moment).bytes;
    Share shares[BUCKET_COUNT + 4] = {
        {reserve_look, view->device->driver_reserved_bytes},
        {others_look, moment->other_processes_bytes},
        {buckets[BUCKET_REQUESTED].look, cmt_or_zero(moment->bytes[BUCKET_REQUESTED]) - cached},
        {cached_look, cached},
    };
    size_t count = 4;
    for (Bucket bucket = BUCKET_REQUESTED + 1; bucket < BUCKET_COUNT; bucket++) {
        shares[count++] = (Share){buckets[bucket].look, moment->bytes[bucket]};
    }
    shares[count++] = (Share){free_look, moment->free_bytes};
    print_bar(view, "card", shares, count);
    print_bar(view, "process", shares + 2, count - 3);
}

typedef struct {
    Look look;
    const char *label;
    int depth;
    Tone tone;
    int64_t bytes;
    bool has_share; /* of what the process holds */
    const char *note;
} Row;

static void add_row(const View *view, Table *table, Row row)
{
    const char *share = NULL;
    if (row.has_share && row.bytes > 0 && view->moment->used_bytes > 0) {
        double percent = 100.0 * (double)row.bytes / (double)view->moment->used_bytes;
        share = percent < 1 ? "<1%" : TEXT("%.0f%%", percent);
    }
    cmt_table_cell(table, row.look.tone, row.look.glyph);
    cmt_table_cell(table, row.tone, TEXT("%*s%s", 2 * row.depth, "", row.label));
    cmt_table_cell(table, row.tone, SIZE(row.bytes));
    cmt_table_cell(table, TONE_PLAIN, share);
    cmt_table_cell(table, TONE_DIM,
                   view->options->exact || cmt_view_is_narrow(view) ? NULL : row.note);
}

static void add_part(const View *view, Table *table, int depth, const char *label, int64_t bytes,
                     const char *note)
{
    add_row(view, table, (Row){no_look, label, depth, TONE_DIM, bytes, false, note});
}

static void add_neighbours(const View *view, Table *table)
{
    const ReportSnapshot *moment = view->moment;
    const ReportNeighbour *sorted = cmt_sorted_neighbours(view->arena, moment);
    size_t count = moment->other_processes.count;
    size_t shown = view->options->all || count <= MOST_NEIGHBOURS + 1 ? count : MOST_NEIGHBOURS;
    int64_t rest = cmt_or_zero(moment->other_processes_bytes);
    for (size_t i = 0; i < shown; i++) {
        const char *label = cmt_neighbour_label(view->arena, &sorted[i]);
        add_part(view, table, 2, cmt_fit(view->arena, label, 24), sorted[i].bytes, NULL);
        rest -= cmt_or_zero(sorted[i].bytes);
    }
    if (shown < count || (shown > 0 && rest > 0)) {
        add_part(view, table, 2, shown < count ? TEXT("%zu more", count - shown) : "not listed",
                 rest, NULL);
    }
}

static void add_requested(const View *view, Table *table, Row row)
{
    FrameworkCache cache = cmt_framework_cache(view->moment);
    if (cache.bytes <= 0) {
        CMT_EACH (allocator, view->moment->allocators) {
            row.note = TEXT("%s has %s allocated", cmt_allocator_name(allocator),
                            SIZE(allocator->allocated_bytes));
        }
        add_row(view, table, row);
        return;
    }
    const char *name = view->moment->allocators.count == 1
                           ? cmt_fit(view->arena, cmt_allocator_name(cache.largest), 14)
                           : "allocators";
    const char *allocated = TEXT("%s of it by %s", SIZE(cache.largest->allocated_bytes),
                                 cmt_allocator_name(cache.largest));
    Look in_use_look = row.look;
    row.look = no_look;
    add_row(view, table, row);
    add_row(view, table,
            (Row){in_use_look, "in use", 3, TONE_DIM, row.bytes - cache.bytes, false, allocated});
    add_row(view, table,
            (Row){cached_look, TEXT("cached by %s", name), 3, TONE_DIM, cache.bytes, false,
                  TEXT("of %s that it reserves", SIZE(cache.largest->reserved_bytes))});
}

static void add_bucket(const View *view, Table *table, Bucket bucket)
{
    const ReportSnapshot *moment = view->moment;
    Row row = {buckets[bucket].look, buckets[bucket].label, 2,
               TONE_PLAIN,           moment->bytes[bucket], true,
               buckets[bucket].note};
    bool asked_managed = bucket == BUCKET_MANAGED && moment->managed_requested_bytes > 0;
    if (asked_managed) {
        row.note = TEXT("on the card, of %s asked", SIZE(moment->managed_requested_bytes));
    }
    if (bucket == BUCKET_REQUESTED) {
        add_requested(view, table, row);
    } else if (row.bytes != 0 || asked_managed || view->options->all) {
        add_row(view, table, row);
    }
    for (ContextItem item = 0; bucket == BUCKET_CONTEXT && item < ITEM_COUNT; item++) {
        if (view->detail == DETAIL_FULL && cmt_or_zero(moment->context[item]) != 0) {
            add_part(view, table, 3, items[item].label, moment->context[item], items[item].note);
        }
    }
}

static void print_table(const View *view)
{
    static const TableColumn columns[] = {
        {0}, {.shrinks = true}, {.right = true}, {.right = true}, {.shrinks = true}};
    const ReportDevice *device = view->device;
    const ReportSnapshot *moment = view->moment;
    Table table = {.screen = view->screen, .columns = columns, .column_count = CMT_COUNT(columns)};
    add_row(view, &table, (Row){.label = "Card total", .depth = 1, .bytes = device->total_bytes});
    if (device->driver_reserved_bytes != CMT_UNKNOWN) {
        add_row(view, &table,
                (Row){reserve_look, "- Driver's reserve", .bytes = device->driver_reserved_bytes});
    }
    add_row(view, &table,
            (Row){others_look, "- Other processes", .bytes = moment->other_processes_bytes});
    if (view->detail == DETAIL_FULL) {
        add_neighbours(view, &table);
    }
    const char *listed = moment->nvml_process_bytes > 0
                             ? TEXT("nvidia-smi shows %s", SIZE(moment->nvml_process_bytes))
                             : NULL;
    add_row(view, &table,
            (Row){.label = "- This process",
                  .tone = TONE_BOLD,
                  .bytes = moment->used_bytes,
                  .note = listed});
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        add_bucket(view, &table, bucket);
    }
    add_row(view, &table,
            (Row){free_look, "= Free", .tone = TONE_BOLD, .bytes = moment->free_bytes});
    if (moment->imported_bytes > 0) {
        add_part(view, &table, 1, "imported", moment->imported_bytes,
                 "another process's; not in the sum");
    }
    cmt_table_print(&table);
}

void cmt_view_accounts(const View *view)
{
    const ReportSnapshot *moment = view->moment;
    print_bars(view);
    if (view->detail == DETAIL_LEAST) {
        cmt_view_note(view, TONE_PLAIN, NULL,
                      TEXT("used %s = requested %s + context %s + rest %s",
                           SIZE(moment->used_bytes), SIZE(moment->bytes[BUCKET_REQUESTED]),
                           SIZE(moment->bytes[BUCKET_CONTEXT]),
                           SIZE(cmt_or_zero(moment->used_bytes) -
                                cmt_or_zero(moment->bytes[BUCKET_REQUESTED]) -
                                cmt_or_zero(moment->bytes[BUCKET_CONTEXT]))));
        return;
    }
    fputc('\n', view->screen->out);
    print_table(view);
}
