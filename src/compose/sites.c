/* The ledger's sites as the report's. Those that differ only in what the report does not show, such
 * as their path through the runtime, become one. */
#include "compose/internal.h"

#include "base/text.h"

static const char *const kind_names[] = {CMT_SITE_KINDS(CMT_AS_NAME)};

static ReportSite blank_site(const Composer *composer, unsigned device, const char *kind)
{
    return (ReportSite){.id = (int64_t)composer->report->sites.count,
                        .kind = kind,
                        .device = device,
                        .location = CMT_UNKNOWN,
                        .stack_limit_bytes = CMT_UNKNOWN,
                        .migrated_to_device_bytes = CMT_UNKNOWN,
                        .migrated_to_host_bytes = CMT_UNKNOWN,
                        .gpu_page_faults = CMT_UNKNOWN,
                        .cpu_page_faults = CMT_UNKNOWN};
}

/* The index of the site like `site`, which is added, and labelled, if it is the first. */
static int64_t find_or_add(Composer *composer, Arena *scratch, ReportSite site)
{
    Report *report = composer->report;
    size_t stack_size = site.stack.count * sizeof(int64_t);
    const char *identity = cmt_arena_printf(
        scratch, "%d %s %s %llx %s", (int)site.device, site.kind, site.api ? site.api : "",
        (unsigned long long)cmt_hash(site.stack.items, stack_size), site.kernel ? site.kernel : "");
    int64_t index =
        cmt_index_for(composer, &composer->known_sites, identity, strlen(identity), site.id);
    if (index != site.id) {
        return index;
    }
    if (stack_size > 0) {
        site.stack.items =
            memcpy(cmt_arena_alloc(composer->arena, stack_size, 1), site.stack.items, stack_size);
    }
    site.stack.capacity = site.stack.count;
    site.api = cmt_arena_text(composer->arena, site.api);
    site.library = cmt_label_library(report, composer->arena, &site);
    site.location = cmt_label_location(report, scratch, &site);
    site.key = cmt_label_key(report, scratch, &site);
    *CMT_PUSH(composer->arena, report->sites) = site;
    return index;
}

static void add_count(int64_t *total, int64_t more)
{
    *total = cmt_or_zero(*total) + more;
}

static void add_totals(const Composer *composer, ReportSite *site, SiteKind kind, SiteTotals totals)
{
    if (kind == SITE_LOCAL_MEMORY) {
        if (totals.calls > 0 && (int64_t)totals.max_requested > site->stack_limit_bytes) {
            site->stack_limit_bytes = (int64_t)totals.max_requested;
        }
        totals.min_requested = totals.max_requested = totals.total_requested = 0;
    }
    if (totals.calls + totals.failed > 0 &&
        (site->calls + site->failed == 0 || totals.min_requested < site->min_requested_bytes)) {
        site->min_requested_bytes = totals.min_requested;
    }
    if (totals.max_requested > site->max_requested_bytes) {
        site->max_requested_bytes = totals.max_requested;
    }
    site->calls += totals.calls;
    site->failed += totals.failed;
    site->total_requested_bytes += totals.total_requested;
    site->total_delta_bytes += totals.total_delta;
    if (kind == SITE_MANAGED && cmt_fact(composer, 0, "cupti_counts_migrations")) {
        add_count(&site->migrated_to_device_bytes, totals.migration.to_device_bytes);
        add_count(&site->migrated_to_host_bytes, totals.migration.to_host_bytes);
        add_count(&site->gpu_page_faults, totals.migration.gpu_faults);
        add_count(&site->cpu_page_faults, totals.migration.cpu_faults);
    }
}

static void add_stack(Composer *composer, Arena *scratch, const FrameList *frames, size_t first,
                      ReportSite *site)
{
    for (size_t i = first; i < frames->count && composer->detail != STACK_NONE; i++) {
        *CMT_PUSH(scratch, site->stack) = cmt_frame_index(composer, &frames->items[i]);
    }
    if (composer->detail == STACK_TO_LOCATION && site->stack.count > 0) {
        int64_t location = cmt_label_location(composer->report, scratch, site);
        site->stack.count = 1;
        while (site->stack.items[site->stack.count - 1] != location) {
            site->stack.count++;
        }
    }
}

static int64_t add_site(Composer *composer, uint64_t id)
{
    const SiteNote *note = composer->site_notes.items[id - 1];
    SiteKind kind = note->kind < SITE_KIND_COUNT ? note->kind : SITE_QUERY;
    const char *function = cmt_note_text(composer, note->function);
    const char *kernel = cmt_note_text(composer, note->kernel);
    Arena scratch = {0};
    FrameList frames = cmt_frames_of(composer, &scratch, note->stack);
    Entrance entrance =
        cmt_label_entrance(composer->report, &scratch, &frames, function ? function : "", kind);
    ReportSite site = blank_site(composer, note->head.device, kind_names[kind]);
    site.api = entrance.api;
    site.kernel = kernel ? cmt_text_utf8(composer->arena, cmt_demangle(&scratch, kernel)) : NULL;
    add_stack(composer, &scratch, &frames, entrance.first_frame, &site);
    int64_t index = find_or_add(composer, &scratch, site);
    cmt_arena_free(&scratch);
    add_totals(composer, &composer->report->sites.items[index], kind,
               composer->ledger->sites[id].saved.totals);
    return index;
}

int64_t cmt_site_index(Composer *composer, uint64_t id)
{
    if (id == 0 || id > composer->site_notes.count) {
        return CMT_UNKNOWN;
    }
    if (!composer->site_indexes[id]) {
        composer->site_indexes[id] = 1 + add_site(composer, id);
    }
    return composer->site_indexes[id] - 1;
}

int64_t cmt_synthetic_site(Composer *composer, unsigned device, const char *kind)
{
    Arena scratch = {0};
    int64_t index = find_or_add(composer, &scratch, blank_site(composer, device, kind));
    cmt_arena_free(&scratch);
    return index;
}
