/* The middle of a diff's page: the buckets and the sites. */
#include "diff/order.h"
#include "diff/print.h"

#include <inttypes.h>

enum {
    MOST_DETAILED = 3 /* devices of a job whose buckets and sites are printed */
};

static int64_t change_of(const Comparison *comparison, Figure figure)
{
    return cmt_change(comparison->figures[OLD].bytes[figure],
                      comparison->figures[NEW].bytes[figure]);
}

static void add_change_cell(Table *table, int64_t change)
{
    Tone tone = cmt_or_zero(change) == 0 ? TONE_DIM : change > 0 ? TONE_RED : TONE_GREEN;
    cmt_table_cell(table, tone, cmt_change_text(change).text);
}

/* The one that the site's change is mostly in. */
static const char *main_bucket(const SiteChange *site)
{
    Bucket main = 0;
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        if (cmt_magnitude(site->bucket_changes[bucket]) >
            cmt_magnitude(site->bucket_changes[main])) {
            main = bucket;
        }
    }
    return site->bucket_changes[main] ? cmt_bucket_name(main) : NULL;
}

void cmt_page_sites(Page *page, const SiteChanges *sites, int indent, bool as_changes)
{
    Arena *arena = page->screen.arena;
    const TableColumn columns[] = {{as_changes ? "Change" : "Held", .right = true},
                                   {.title = "Mostly"},
                                   {"Call", .shrinks = true},
                                   {"Site", .shrinks = true},
                                   {0}};
    Table table = {.screen = &page->screen,
                   .indent = indent,
                   .columns = columns,
                   .column_count = CMT_COUNT(columns)};
    CMT_EACH (site, sites->largest) {
        if (as_changes) {
            add_change_cell(&table, site->bytes[NEW] - site->bytes[OLD]);
        } else {
            cmt_table_cell(&table, TONE_PLAIN, cmt_bytes(site->bytes[NEW]).text);
        }
        cmt_table_cell(&table, TONE_PLAIN, sites->figure == FIGURE_USED ? main_bucket(site) : NULL);
        cmt_table_cell(&table, TONE_PLAIN, site->api);
        cmt_table_cell(&table, TONE_CYAN,
                       site->has_other_lines
                           ? cmt_arena_printf(arena, "%s, and other lines", site->label)
                           : site->label);
        const char *mark = site->by_library      ? "no symbols"
                           : !site->present[NEW] ? "vanished"
                           : !site->present[OLD] ? "new"
                                                 : NULL;
        cmt_table_cell(&table, TONE_YELLOW, as_changes ? mark : NULL);
    }
    if (sites->omitted_count > 0) {
        cmt_table_cell(&table, TONE_DIM,
                       (as_changes ? cmt_change_text : cmt_bytes)(sites->omitted_bytes).text);
        cmt_table_cell(&table, TONE_DIM, NULL);
        cmt_table_cell(&table, TONE_DIM, NULL);
        cmt_table_cell(
            &table, TONE_DIM,
            cmt_arena_printf(arena, "(%s more)", cmt_grouped(sites->omitted_count).text));
        cmt_table_cell(&table, TONE_DIM, NULL);
    }
    cmt_page_table(page, &table);
}

static void add_figure_row(Table *table, const Comparison *comparison, Figure figure)
{
    int64_t old = comparison->figures[OLD].bytes[figure];
    int64_t new = comparison->figures[NEW].bytes[figure];
    bool is_bucket = figure < FIGURE_ITEMS;
    bool is_item = !is_bucket && figure < FIGURE_USED;
    if (figure != FIGURE_USED && old == new && (!is_bucket || old == 0)) {
        return;
    }
    Tone tone = figure == FIGURE_USED ? TONE_BOLD : is_bucket ? TONE_PLAIN : TONE_DIM;
    const char *name = cmt_figure_name(figure);
    cmt_table_cell(table, tone,
                   cmt_arena_printf(table->screen->arena, "%s%s%s", is_item ? "  " : "", name,
                                    figure > FIGURE_USED ? " (outside the sum)" : ""));
    cmt_table_cell(table, tone, cmt_bytes(old).text);
    cmt_table_cell(table, tone, cmt_bytes(new).text);
    add_change_cell(table, cmt_change(old, new));
}

static void print_buckets(Page *page, const Comparison *comparison)
{
    static const TableColumn columns[] = {{.title = "Bucket"},
                                          {"Old", .right = true},
                                          {"New", .right = true},
                                          {"Change", .right = true}};
    Table table = {.screen = &page->screen,
                   .indent = 2,
                   .columns = columns,
                   .column_count = CMT_COUNT(columns)};
    for (Bucket bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        add_figure_row(&table, comparison, FIGURE_BUCKETS + bucket);
        for (ContextItem item = 0; bucket == BUCKET_CONTEXT && item < ITEM_COUNT; item++) {
            add_figure_row(&table, comparison, FIGURE_ITEMS + item);
        }
    }
    static const Figure last[] = {FIGURE_USED, FIGURE_MANAGED_REQUESTED, FIGURE_IMPORTED,
                                  FIGURE_OTHER_PROCESSES};
    for (size_t i = 0; i < CMT_COUNT(last); i++) {
        add_figure_row(&table, comparison, last[i]);
    }
    cmt_page_table(page, &table);
}

static bool has_changed(const Comparison *comparison)
{
    return comparison->sites.largest.count > 0 ||
           memcmp(&comparison->figures[OLD], &comparison->figures[NEW],
                  FIGURE_NVML_PROCESS * sizeof(int64_t)) != 0;
}

/* An exit that changed just as its peak did says nothing new. */
static bool is_worth_printing(const Comparison *comparison)
{
    bool differs = !comparison->is_extra;
    for (Figure figure = 0; !differs && figure < FIGURE_NVML_PROCESS; figure++) {
        differs = change_of(comparison, figure) != change_of(comparison - 1, figure);
    }
    return differs && has_changed(comparison);
}

static const char *moments_of(Arena *arena, const Comparison *comparison)
{
    const char *const *moments = comparison->moments;
    return strcmp(moments[OLD], moments[NEW]) == 0
               ? cmt_arena_printf(arena, "at %s", moments[NEW])
               : cmt_arena_printf(arena, "from %s to %s", moments[OLD], moments[NEW]);
}

static void print_comparison(Page *page, const Comparison *comparison, bool in_job)
{
    Arena *arena = page->screen.arena;
    const char *who = in_job ? cmt_arena_printf(arena, "%s, device",
                                                cmt_job_process_label(arena, comparison->process))
                             : "Device";
    const char *card = !comparison->present[OLD]   ? "newly used"
                       : !comparison->present[NEW] ? "no longer used"
                       : comparison->card          ? comparison->card
                                                   : "unknown card";
    int64_t change = change_of(comparison, FIGURE_USED);
    const char *result = has_changed(comparison) || change != 0
                             ? cmt_arena_printf(arena, "used %s", cmt_change_text(change).text)
                             : "no change";
    cmt_page_heading(page, TONE_BOLD,
                     cmt_arena_printf(arena, "%s %" PRId64 " (%s) %s: %s", who, comparison->device,
                                      card, moments_of(arena, comparison), result));
    print_buckets(page, comparison);
    cmt_page_sites(page, &comparison->sites, 2, true);
}

static int by_largest_change(const void *left_item, const void *right_item)
{
    const Comparison *left = *(const Comparison *const *)left_item;
    const Comparison *right = *(const Comparison *const *)right_item;
    int order = CMT_ORDER(cmt_magnitude(change_of(right, FIGURE_USED)),
                          cmt_magnitude(change_of(left, FIGURE_USED)));
    return order ? order : CMT_ORDER(left, right);
}

static void print_overview(Page *page, const Comparison *const *changed, size_t count, size_t most)
{
    Arena *arena = page->screen.arena;
    static const TableColumn columns[] = {{"Process", .shrinks = true}, {"Device", .right = true},
                                          {"Moment", .shrinks = true},  {"Old", .right = true},
                                          {"New", .right = true},       {"Change", .right = true}};
    Table table = {.screen = &page->screen,
                   .indent = 2,
                   .columns = columns,
                   .column_count = CMT_COUNT(columns)};
    for (size_t i = 0; i < count && i < most; i++) {
        const Comparison *comparison = changed[i];
        cmt_table_cell(&table, TONE_PLAIN, cmt_job_process_label(arena, comparison->process));
        cmt_table_cell(&table, TONE_PLAIN, cmt_arena_printf(arena, "%" PRId64, comparison->device));
        cmt_table_cell(&table, TONE_PLAIN, comparison->moments[NEW]);
        for (int side = OLD; side < SIDES; side++) {
            cmt_table_cell(&table, TONE_PLAIN,
                           cmt_bytes(comparison->figures[side].bytes[FIGURE_USED]).text);
        }
        add_change_cell(&table, change_of(comparison, FIGURE_USED));
    }
    cmt_page_table(page, &table);
    if (count > most) {
        cmt_page_item(page, cmt_arena_printf(arena, "and %zu more, none larger", count - most));
    }
}

static void print_job(Page *page, const Review *review, size_t device_count)
{
    Arena *arena = page->screen.arena;
    CMT_LIST(const Comparison *) changed = {0};
    size_t changed_devices = 0;
    CMT_EACH (comparison, review->comparisons) {
        if (is_worth_printing(comparison)) {
            *CMT_PUSH(arena, changed) = comparison;
            changed_devices += !comparison->is_extra || !has_changed(comparison - 1);
        }
    }
    CMT_SORT(changed, by_largest_change);
    cmt_page_heading(page, TONE_BOLD,
                     changed_devices
                         ? cmt_arena_printf(arena,
                                            "Changed: %zu of %zu pairs, by process and device",
                                            changed_devices, device_count)
                         : cmt_arena_printf(arena, "No change in %zu pairs, by process and device",
                                            device_count));
    print_overview(page, changed.items, changed.count, review->top);
    /* Ranks mostly change alike: one of each size of change is enough. */
    for (size_t i = 0, detailed = 0; i < changed.count && detailed < MOST_DETAILED; i++) {
        if (i == 0 || change_of(changed.items[i], FIGURE_USED) !=
                          change_of(changed.items[i - 1], FIGURE_USED)) {
            print_comparison(page, changed.items[i], true);
            detailed++;
        }
    }
}

void cmt_page_comparisons(Page *page, const Review *review)
{
    size_t device_count = 0;
    CMT_EACH (comparison, review->comparisons) {
        device_count += !comparison->is_extra;
    }
    if (device_count > MOST_DETAILED ||
        (device_count > 1 && review->jobs[NEW].processes.count > 1)) {
        print_job(page, review, device_count);
        return;
    }
    CMT_EACH (comparison, review->comparisons) {
        if (!comparison->is_extra || is_worth_printing(comparison)) {
            print_comparison(page, comparison, false);
        }
    }
}
