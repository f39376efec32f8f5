/* What is remembered of the past, in bounded room: calls, the peak, maxima and the timeline. */
#include "base/hot.h"
#include "ledger/internal.h"

static void raise_to(int64_t *most, int64_t value)
{
    if (value > *most) {
        *most = value;
    }
}

static bool is_higher(const Balance *one, const Balance *other)
{
    return one->used != other->used ? one->used > other->used
                                    : one->bytes[BUCKET_REQUESTED] > other->bytes[BUCKET_REQUESTED];
}

static void widen(Window *window, const Point *low, const Point *high)
{
    if (is_higher(&window->low.balance, &low->balance)) {
        window->low = *low;
    }
    if (is_higher(&high->balance, &window->high.balance)) {
        window->high = *high;
    }
}

CMT_APART static void halve_timeline(History *history)
{
    for (size_t i = 0; i < TIMELINE_WINDOWS / 2; i++) {
        const Window *second = &history->windows[2 * i + 1];
        history->windows[i] = history->windows[2 * i];
        widen(&history->windows[i], &second->low, &second->high);
    }
    history->window_count = TIMELINE_WINDOWS / 2;
    history->points_per_window *= 2;
}

static void add_point(History *history, const Account *now)
{
    Point *point = &history->last_point;
    *point = (Point){now->time_ns, now->balance};
    if (history->window_count > 0 && history->window_points < history->points_per_window) {
        widen(&history->windows[history->window_count - 1], point, point);
        history->window_points++;
        return;
    }
    if (history->window_count == TIMELINE_WINDOWS) {
        halve_timeline(history);
    }
    history->windows[history->window_count++] = (Window){*point, *point};
    history->window_points = 1;
}

static void raise_maxima(DeviceBook *book)
{
    History *history = &book->history;
    const Account *now = &book->now;
    const int64_t *bytes = now->balance.bytes;
    int64_t *most = history->most.bytes;
    raise_to(&history->most.used, now->balance.used);
    raise_to(&most[BUCKET_REQUESTED], bytes[BUCKET_REQUESTED]);
    raise_to(&most[BUCKET_GRANULARITY], bytes[BUCKET_GRANULARITY]);
    raise_to(&most[BUCKET_FRAGMENTATION], bytes[BUCKET_FRAGMENTATION]);
    raise_to(&most[BUCKET_POOL_CACHE], bytes[BUCKET_POOL_CACHE]);
    raise_to(&history->most_waste, bytes[BUCKET_GRANULARITY] + bytes[BUCKET_FRAGMENTATION]);
    if (!book->has_new_figures) {
        return;
    }
    book->has_new_figures = false;
    for (int i = 0; i < BUCKET_COUNT; i++) {
        raise_to(&most[i], bytes[i]);
    }
    for (int i = 0; i < ITEM_COUNT; i++) {
        raise_to(&history->most_context[i], now->context[i]);
    }
    raise_to(&history->most.other_processes, now->balance.other_processes);
    raise_to(&history->most_managed_requested, now->managed_requested);
    raise_to(&history->most_imported, now->imported);
}

/* Costs as much as changed since the last peak, however many sites there are. */
CMT_APART static void copy_peak(Ledger *ledger, DeviceBook *book)
{
    cmt_blocks_split_waste(ledger, book);
    while (book->first_changed_site) {
        Site *site = &ledger->sites[book->first_changed_site];
        site->saved.at_peak = site->now;
        site->changed = false;
        book->first_changed_site = site->next_changed;
    }
    History *history = &book->history;
    history->peak = book->now;
    history->has_peak = history->peak_map_is_due = history->peak_awaits_allocator = true;
    history->peak_map_count = 0;
}

CMT_APART void cmt_history_map_peak(Ledger *ledger, unsigned device, bool whatever_it_costs)
{
    /* A program that climbs in a sawtooth leaves a peak every few calls. Mapping each would be
     * quadratic, so past this budget a peak goes without a map. */
    enum {
        STEPS_TO_START = 1 << 22,
        STEPS_PER_CALL = 8
    };
    History *history = &ledger->devices[device]->history;
    history->peak_map_is_due = false;
    if (whatever_it_costs || history->map_steps < STEPS_TO_START + STEPS_PER_CALL * ledger->seq) {
        uint64_t steps = 0;
        history->peak_map_count = cmt_map_blocks(ledger, device, history->peak_maps, &steps);
        history->map_steps += steps;
    }
}

void cmt_history_keep_call(Ledger *ledger, const SavedCall *call)
{
    if (call->seq > ledger->seq) {
        ledger->seq = call->seq;
    }
    if (call->seq <= FIRST_CALLS_KEPT) {
        ledger->first_calls[call->seq - 1] = *call;
        return;
    }
    ledger->last_calls[call->seq % LAST_CALLS_KEPT] = *call;
    size_t count = ledger->failure_count;
    if (call->call.result != 0 && count < FAILURES_KEPT &&
        (count == 0 || ledger->failures[count - 1].seq < call->seq)) {
        ledger->failures[ledger->failure_count++] = *call;
    }
}

static void count_call(SiteTotals *totals, const CallEvent *call)
{
    if (totals->calls + totals->failed == 0 || call->requested < totals->min_requested) {
        totals->min_requested = call->requested;
    }
    if (call->requested > totals->max_requested) {
        totals->max_requested = call->requested;
    }
    if (call->result != 0) {
        totals->failed++;
        return;
    }
    totals->calls++;
    totals->total_requested += call->requested;
    totals->total_delta += call->delta > 0 ? call->delta : 0;
}

void cmt_history_end_batch(Ledger *ledger, const CallEvent *event)
{
    DeviceBook *book = ledger->devices[event->head.device];
    Account *now = &book->now;
    History *history = &book->history;
    now->time_ns = event->time_ns;
    if (event->site) {
        count_call(&ledger->sites[event->site].saved.totals, event);
        cmt_history_keep_call(ledger,
                              &(SavedCall){{SAVED_CALL, event->head.device, sizeof(SavedCall)},
                                           ledger->seq + 1,
                                           now->balance.used + now->balance.other_processes,
                                           *event});
        if (event->delta > now->interval_delta) {
            now->interval_delta = event->delta;
            now->interval_site = event->site;
        }
    }
    raise_to(&now->interval_peak, now->balance.used);
    raise_maxima(book);
    const Balance *last = &history->last_point.balance;
    if (is_higher(&now->balance, last) || is_higher(last, &now->balance) ||
        now->balance.other_processes != last->other_processes) {
        add_point(history, now);
        history->peak_awaits_allocator = false;
    }
    if (!history->has_peak || is_higher(&now->balance, &history->peak.balance)) {
        copy_peak(ledger, book);
    }
}
