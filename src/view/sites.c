/* Who holds the memory: by line, by library or by kind. */
#include "view/parts.h"

#include <stdlib.h>

enum {
    MOST_FRAMES = 24
};

typedef struct {
    const char *what, *where;
    int64_t site; /* the largest of those merged */
    int64_t site_count, live_count;
    int64_t taken, asked, context, waste;
} Group;

typedef CMT_LIST(Group) GroupList;

static const char *kind_label(const char *kind)
{
    static const TextPair labels[] = {
        {"device", "device memory"},
        {"pitched", "pitched memory"},
        {"array", "arrays"},
        {"pool", "pool memory"},
        {"graph", "graph memory"},
        {"virtual", "virtual memory"},
        {"managed", "managed memory"},
        {"import", "imports"},
        {"local_memory", "local memory"},
        {"module", "modules"},
        {"device_heap", "device heap"},
        {"stream", "streams"},
        {"graph_exec", "graphs"},
        {"pinned", "pinned memory"},
        {"mapping", "mappings"},
    };
    for (size_t i = 0; i < CMT_COUNT(labels); i++) {
        if (cmt_is(kind, labels[i].name)) {
            return labels[i].value;
        }
    }
    return kind ? kind : "unknown";
}

/* For the driver's own memory, the call that happened to pay says less than the kind. */
static const char *site_action(const View *view, const ReportSite *site,
                               const ReportHolding *holding)
{
    bool by_kind =
        !site->api || (holding->bytes[BUCKET_CONTEXT] != 0 && !cmt_is(site->kind, "pinned"));
    const char *action = by_kind ? kind_label(site->kind) : site->api;
    bool by_library =
        site->api && !cmt_is(site->kind, "context") && !cmt_site_is_own(view->report, site);
    return by_library ? TEXT("%s %s", site->library, action) : action;
}

static Group group_of(const View *view, const ReportHolding *holding)
{
    const ReportSite *site = &view->report->sites.items[holding->site];
    Group group = {
        .where = "",
        .site = holding->site,
        .site_count = 1,
        .live_count = cmt_or_zero(holding->live_count),
        .taken = cmt_or_zero(holding->used_bytes),
        .asked = cmt_asked_bytes(holding),
        .context = cmt_or_zero(holding->bytes[BUCKET_CONTEXT]),
        .waste = cmt_waste(holding->bytes),
    };
    if (view->options->grouping == GROUP_BY_KIND) {
        group.what = kind_label(site->kind);
    } else if (view->options->grouping == GROUP_BY_LIBRARY) {
        group.what = cmt_is(site->kind, "context") ? "(context)"
                     : site->library               ? site->library
                     : site->api                   ? "(unknown)"
                                                   : TEXT("(%s)", kind_label(site->kind));
    } else {
        group.what = site_action(view, site, holding);
        group.where = site->api ? cmt_site_place(view->arena, view->report, holding->site) : "";
    }
    return group;
}

static int by_name(const void *left, const void *right)
{
    const Group *a = left;
    const Group *b = right;
    int order = strcmp(a->what, b->what);
    return order ? order : strcmp(a->where, b->where);
}

static int largest_first(const void *left, const void *right)
{
    const Group *a = left;
    const Group *b = right;
    if (a->taken != b->taken || a->asked != b->asked) {
        return (a->taken != b->taken ? a->taken > b->taken : a->asked > b->asked) ? -1 : 1;
    }
    int order = by_name(a, b);
    return order ? order : (a->site > b->site) - (a->site < b->site);
}

static void merge(Group *into, const Group *group)
{
    into->site_count += group->site_count;
    into->live_count += group->live_count;
    into->taken += group->taken;
    into->asked += group->asked;
    into->context += group->context;
    into->waste += group->waste;
}

/* Stacks that reach the same line are one row, unless the stacks are shown. */
static GroupList sorted_groups(const View *view)
{
    GroupList groups = {.items = CMT_NEW(view->arena, Group, view->moment->sites.count)};
    CMT_EACH (holding, view->moment->sites) {
        if (holding->site >= 0 && (holding->used_bytes != 0 || cmt_asked_bytes(holding) != 0)) {
            groups.items[groups.count++] = group_of(view, holding);
        }
    }
    if (!view->options->stacks) {
        qsort(groups.items, groups.count, sizeof(Group), by_name);
        size_t kept = 0;
        CMT_EACH (group, groups) {
            if (kept > 0 && by_name(&groups.items[kept - 1], group) == 0) {
                merge(&groups.items[kept - 1], group);
            } else {
                groups.items[kept++] = *group;
            }
        }
        groups.count = kept;
    }
    qsort(groups.items, groups.count, sizeof(Group), largest_first);
    return groups;
}

static void add_group(const View *view, Table *table, const Group *group, Tone tone)
{
    bool wide = !cmt_view_is_narrow(view);
    bool split = wide && view->options->grouping != GROUP_BY_SITE;
    bool wasteful =
        tone == TONE_PLAIN && group->waste >= CMT_MIB && group->waste > group->taken / 10;
    cmt_table_cell(table, wasteful ? TONE_YELLOW : tone, SIZE(group->taken));
    cmt_table_cell(table, tone, group->asked ? SIZE(group->asked) : NULL);
    cmt_table_cell(table, tone, split && group->context ? SIZE(group->context) : NULL);
    cmt_table_cell(table, tone, split && group->waste ? SIZE(group->waste) : NULL);
    cmt_table_cell(table, tone,
                   wide && group->live_count > 0 ? cmt_grouped((uint64_t)group->live_count).text
                                                 : NULL);
    cmt_table_cell(table, tone, group->what);
    cmt_table_cell(table, tone == TONE_PLAIN ? TONE_BOLD : tone, group->where);
}

/* Outer namespaces go first, as they say least. */
static const char *fit_frame(const View *view, const char *label)
{
    int room = view->screen->width - 4;
    const char *end = label + strlen(label);
    const char *scope;
    while (end - label > room && (scope = strstr(label, "::"))) {
        label = scope + 2;
    }
    return cmt_fit(view->arena, label, room);
}

static void print_stack(const View *view, const ReportSite *site)
{
    const Screen *screen = view->screen;
    size_t skipped = 0;
    size_t index = 0;
    CMT_EACH (frame, site->stack) {
        bool is_location = *frame == site->location;
        bool is_python =
            *frame >= 0 && cmt_is(view->report->frames.items[*frame].language, "python");
        if (index++ >= MOST_FRAMES && !is_location && !is_python && !view->options->all) {
            skipped++;
            continue;
        }
        if (skipped) {
            fprintf(screen->out, "    %s\n",
                    cmt_paint(screen, TONE_DIM, TEXT("(%zu frames)", skipped)));
            skipped = 0;
        }
        const char *label = cmt_frame_label(view->arena, view->report, *frame);
        fprintf(screen->out, "  %s %s\n", is_location ? ">" : " ",
                cmt_paint(screen, is_location ? TONE_BOLD : TONE_PLAIN,
                          view->options->all ? label : fit_frame(view, label)));
    }
    if (skipped) {
        fprintf(screen->out, "    %s\n",
                cmt_paint(screen, TONE_DIM, TEXT("(%zu frames)", skipped)));
    }
}

static void print_site_in_full(const View *view, const Group *group)
{
    const ReportSite *site = &view->report->sites.items[group->site];
    const char *title = TEXT("%s taken by %s", SIZE(group->taken), group->what);
    if (group->asked) {
        title = TEXT("%s, for %s asked (%s live)", title, SIZE(group->asked),
                     cmt_grouped((uint64_t)group->live_count).text);
    } else if (site->api && !strstr(group->what, site->api)) {
        title = TEXT("%s, in %s", title, site->api);
    }
    cmt_view_note(view, TONE_BOLD, NULL, title);
    if (site->kernel) {
        cmt_view_note(view, TONE_DIM, "  kernel", cmt_short_function(view->arena, site->kernel));
    }
    if (site->migrated_to_device_bytes > 0 || site->migrated_to_host_bytes > 0) {
        cmt_view_note(view, TONE_DIM, "  migrated",
                      TEXT("%s to the device, %s to the host", SIZE(site->migrated_to_device_bytes),
                           SIZE(site->migrated_to_host_bytes)));
    }
    print_stack(view, site);
}

static Group rest_of(const View *view, const GroupList *groups, size_t shown)
{
    Group rest = {.what = TEXT("%s more", cmt_grouped(groups->count - shown).text)};
    for (size_t i = shown; i < groups->count; i++) {
        merge(&rest, &groups->items[i]);
    }
    return rest;
}

static void print_stacks(const View *view, const GroupList *groups, size_t shown)
{
    for (size_t i = 0; i < shown; i++) {
        fputc('\n', view->screen->out);
        print_site_in_full(view, &groups->items[i]);
    }
    if (shown < groups->count) {
        Group rest = rest_of(view, groups, shown);
        fputc('\n', view->screen->out);
        cmt_view_note(view, TONE_DIM, NULL, TEXT("%s taken by %s", SIZE(rest.taken), rest.what));
    }
}

static void print_groups(const View *view, const GroupList *groups, size_t shown)
{
    static const char *const titles[] = {
        [GROUP_BY_SITE] = "by", [GROUP_BY_LIBRARY] = "library", [GROUP_BY_KIND] = "kind"};
    const TableColumn columns[] = {
        {"taken", .right = true},   {"asked", .right = true},
        {"context", .right = true}, {"waste", .right = true},
        {"live", .right = true},    {titles[view->options->grouping], .shrinks = true},
        {"where", .shrinks = true},
    };
    Table table = {.screen = view->screen, .columns = columns, .column_count = CMT_COUNT(columns)};
    for (size_t i = 0; i < shown; i++) {
        add_group(view, &table, &groups->items[i], TONE_PLAIN);
    }
    if (shown < groups->count) {
        Group rest = rest_of(view, groups, shown);
        add_group(view, &table, &rest, TONE_DIM);
    }
    fputc('\n', view->screen->out);
    cmt_table_print(&table);
}

void cmt_view_sites(const View *view, size_t rows)
{
    GroupList groups = sorted_groups(view);
    /* A row that sums one holder might as well name it. */
    size_t spare = view->options->top || view->options->stacks ? 0 : 1;
    size_t shown = rows < groups.count && rows + spare < groups.count ? rows : groups.count;
    if (view->options->stacks) {
        print_stacks(view, &groups, shown);
    } else if (groups.count > 0) {
        print_groups(view, &groups, shown);
    }
}
