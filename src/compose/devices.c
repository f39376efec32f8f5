/* A device's snapshots, maxima and timeline. */
#include "compose/internal.h"

#include "base/text.h"

#include <error.h>
#include <stdlib.h>

static const char *const moment_names[] = {CMT_MOMENTS(CMT_AS_NAME)};

/* A name from a fixed field, which may be full, or cut in the middle of a character. */
#define NAME_IN(composer, field)                                                                   \
    cmt_text_utf8((composer)->arena,                                                               \
                  cmt_arena_printf((composer)->arena, "%.*s", (int)sizeof(field), field))

static int64_t clamp(int64_t value, int64_t most)
{
    return value < 0 || most < 0 ? 0 : value > most ? most : value;
}

static ReportCell make_cell(uint64_t start, uint64_t size, uint64_t mark, uint64_t requested,
                            uint64_t padded)
{
    int64_t never_used = clamp((int64_t)(start + size - mark), (int64_t)(size - padded));
    return (ReportCell){(int64_t)requested, (int64_t)(padded - requested),
                        (int64_t)(size - padded) - never_used, never_used};
}

static void add_block(Composer *composer, const BlockMap *map, ReportSnapshot *out)
{
    ReportCell whole = make_cell(0, map->size, map->mark, map->requested, map->padded);
    ReportBlock block = {.site = cmt_site_index(composer, map->site),
                         .live_count = (int64_t)map->count,
                         .size_bytes = (int64_t)map->size,
                         .live_bytes = whole.live_bytes,
                         .padding_bytes = whole.padding_bytes,
                         .hole_bytes = whole.hole_bytes,
                         .never_used_bytes = whole.never_used_bytes};
    uint64_t cell_size = cmt_cell_size(map);
    for (uint64_t i = 0, start = 0; i < BLOCK_CELLS && start < map->size; i++, start += cell_size) {
        uint64_t size = map->size - start < cell_size ? map->size - start : cell_size;
        *CMT_PUSH(composer->arena, block.cells) =
            make_cell(start, size, map->mark, map->cells[i].requested, map->cells[i].padded);
    }
    *CMT_PUSH(composer->arena, out->blocks) = block;
}

static void add_company(Composer *composer, const Account *account, ReportSnapshot *out)
{
    for (uint32_t i = 0; i < account->allocator_count; i++) {
        const Allocator *allocator = &account->allocators[i];
        *CMT_PUSH(composer->arena, out->allocators) =
            (ReportAllocator){.name = NAME_IN(composer, allocator->name),
                              .allocated_bytes = allocator->allocated,
                              .reserved_bytes = allocator->reserved,
                              .max_allocated_bytes = allocator->most_allocated,
                              .backing = allocator->is_pool ? "pool" : "requested"};
    }
    for (uint32_t i = 0; i < account->neighbour_count; i++) {
        const Neighbour *neighbour = &account->neighbours[i];
        *CMT_PUSH(composer->arena, out->other_processes) =
            (ReportNeighbour){.pid = neighbour->pid,
                              .name = *neighbour->name ? NAME_IN(composer, neighbour->name) : NULL,
                              .bytes = neighbour->bytes < 0 ? CMT_UNKNOWN : neighbour->bytes};
    }
}

static int64_t others(const ReportDevice *device, const Balance *balance)
{
    return device->driver_reserved_bytes == CMT_UNKNOWN && balance->other_processes == 0
               ? CMT_UNKNOWN
               : balance->other_processes;
}

static ReportSnapshot convert(Composer *composer, const ReportDevice *device,
                              const Snapshot *snapshot)
{
    const Account *account = &snapshot->account;
    const Balance *balance = &account->balance;
    const MomentEvent *moment = &snapshot->moment;
    ReportSnapshot out = {
        .kind = moment_names[moment->kind],
        .name = moment->kind == MOMENT_MARK ? NAME_IN(composer, moment->name) : NULL,
        .time_ns = moment->time_ns,
        .site = cmt_site_index(composer, moment->site),
        .asked_bytes = moment->asked,
        .used_bytes = balance->used,
        .other_processes_bytes = others(device, balance),
        .free_bytes = device->cuda_total_bytes - balance->used - balance->other_processes,
        .nvml_process_bytes =
            account->unlisted == CMT_UNKNOWN ? CMT_UNKNOWN : balance->used - account->unlisted,
        .managed_requested_bytes = account->managed_requested,
        .imported_bytes = account->imported,
        .interval_peak_bytes = account->interval_peak,
        .interval_site = cmt_site_index(composer, account->interval_site),
    };
    memcpy(out.bytes, balance->bytes, sizeof out.bytes);
    memcpy(out.context, account->context, sizeof out.context);
    add_company(composer, account, &out);
    cmt_compose_holdings(composer, snapshot, &out);
    for (uint32_t i = 0; i < snapshot->map_count; i++) {
        add_block(composer, &cmt_snapshot_maps(snapshot)[i], &out);
    }
    return out;
}

static ReportSnapshot convert_and_free(Composer *composer, const ReportDevice *device,
                                       Snapshot *snapshot)
{
    if (!snapshot) {
        error(0, 0, "out of host memory");
        exit(2);
    }
    ReportSnapshot out = convert(composer, device, snapshot);
    free(snapshot);
    return out;
}

static ReportMaxima maxima(const ReportDevice *device, const History *history)
{
    ReportMaxima most = {.used_bytes = history->most.used,
                         .waste_bytes = history->most_waste,
                         .other_processes_bytes = others(device, &history->most),
                         .managed_requested_bytes = history->most_managed_requested,
                         .imported_bytes = history->most_imported};
    memcpy(most.bytes, history->most.bytes, sizeof most.bytes);
    memcpy(most.context, history->most_context, sizeof most.context);
    return most;
}

static void add_point(Composer *composer, ReportDevice *device, const Point *point)
{
    ReportPoint out = {.time_ns = point->time_ns,
                       .used_bytes = point->balance.used,
                       .other_processes_bytes = others(device, &point->balance)};
    memcpy(out.bytes, point->balance.bytes, sizeof out.bytes);
    size_t count = device->timeline.count;
    if (count == 0 || memcmp(&device->timeline.items[count - 1], &out, sizeof out) != 0) {
        *CMT_PUSH(composer->arena, device->timeline) = out;
    }
}

static void add_timeline(Composer *composer, ReportDevice *device, const History *history)
{
    for (size_t i = 0; i < history->window_count; i++) {
        const Window *window = &history->windows[i];
        bool rises = window->low.time_ns <= window->high.time_ns;
        add_point(composer, device, rises ? &window->low : &window->high);
        add_point(composer, device, rises ? &window->high : &window->low);
    }
    if (history->window_count > 0) {
        add_point(composer, device, &history->last_point);
    }
}

void cmt_compose_device(Composer *composer, unsigned ordinal)
{
    const DeviceBook *book = composer->ledger->devices[ordinal];
    int64_t cuda_total = cmt_fact_number(composer, ordinal, "device.cuda_total");
    int64_t total = cmt_fact_number(composer, ordinal, "device.total");
    const char *attribution = cmt_fact(composer, ordinal, "device.attribution");
    if (!book || cuda_total == CMT_UNKNOWN || !attribution) {
        return;
    }
    ReportDevice device = {
        .ordinal = ordinal,
        .uuid = cmt_fact(composer, ordinal, "device.uuid"),
        .pci_bus_id = cmt_fact(composer, ordinal, "device.pci_bus_id"),
        .name = cmt_fact(composer, ordinal, "device.name"),
        .total_bytes = total == CMT_UNKNOWN ? cuda_total : total,
        .cuda_total_bytes = cuda_total,
        .driver_reserved_bytes = total == CMT_UNKNOWN ? CMT_UNKNOWN : total - cuda_total,
        .attribution = attribution,
        .block_bytes = book->history.smallest_block ? book->history.smallest_block : CMT_UNKNOWN,
        .resident_threads = cmt_fact_number(composer, ordinal, "device.resident_threads"),
        .snapshots_omitted = book->history.snapshots_omitted,
    };
    device.peak = convert_and_free(composer, &device, cmt_ledger_peak(composer->ledger, ordinal));
    device.exit = convert_and_free(composer, &device, cmt_ledger_exit(composer->ledger, ordinal));
    for (size_t i = 0; i < book->snapshot_count; i++) {
        *CMT_PUSH(composer->arena, device.snapshots) =
            convert(composer, &device, book->snapshots[i]);
    }
    device.max = maxima(&device, &book->history);
    add_timeline(composer, &device, &book->history);
    *CMT_PUSH(composer->arena, composer->report->devices) = device;
}
