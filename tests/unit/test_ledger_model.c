/* Random programs, against the naive model of model.h. */
#include "ledgers.h"
#include "script.h"

/* What the past of one device should have left. */
typedef struct {
    bool has_peak, has_ended;
    Accounts now, peak, at_end;
    int64_t peak_time_ns, most_waste;
    Figures most;
} Expected;

static int64_t larger(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

static void follow(Expected *expected, const Script *script)
{
    expected->now = accounts_of(script->device);
    const Figures *now = &expected->now.whole;
    const Figures *peak = &expected->peak.whole;
    if (!expected->has_peak || now->used > peak->used ||
        (now->used == peak->used && now->bytes[BUCKET_REQUESTED] > peak->bytes[BUCKET_REQUESTED])) {
        expected->has_peak = true;
        expected->peak = expected->now;
        expected->peak_time_ns = script->time_ns;
    }
    if (script->ended_last_context) {
        expected->has_ended = true;
        expected->at_end = script->before_end;
    }
    expected->has_ended &= !script->device->has_context[1] && !script->device->has_context[2];
    Figures *most = &expected->most;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        most->bytes[bucket] = larger(most->bytes[bucket], now->bytes[bucket]);
    }
    most->used = larger(most->used, now->used);
    most->managed_requested = larger(most->managed_requested, now->managed_requested);
    most->imported = larger(most->imported, now->imported);
    expected->most_waste = larger(expected->most_waste, now->bytes[BUCKET_GRANULARITY] +
                                                            now->bytes[BUCKET_FRAGMENTATION]);
}

static void check_account(const Account *account, const Accounts *want)
{
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        CHECK_EQUAL(account->balance.bytes[bucket], want->whole.bytes[bucket]);
    }
    for (int item = 0; item < ITEM_COUNT; item++) {
        CHECK_EQUAL(account->context[item], want->context[item]);
    }
    CHECK_EQUAL(account->balance.used, want->whole.used);
    CHECK_EQUAL(account->balance.other_processes, want->other_processes);
    CHECK_EQUAL(account->managed_requested, want->whole.managed_requested);
    CHECK_EQUAL(account->imported, want->whole.imported);
}

static void check_and_free(Snapshot *snapshot, const Accounts *want)
{
    check_account(&snapshot->account, want);
    Holding held[SITES] = {0};
    for (uint32_t i = 0; i < snapshot->row_count; i++) {
        uint64_t site = snapshot->rows[i].site - site_id(snapshot->head.device, 0);
        CHECK(site < SITES);
        held[site] = snapshot->rows[i].holding;
    }
    for (int site = 0; site < SITES; site++) {
        for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
            CHECK_EQUAL(held[site].bytes[bucket], want->sites[site].bytes[bucket]);
        }
        CHECK_EQUAL(held[site].live_count, want->sites[site].live_count);
        CHECK_EQUAL(held[site].managed_requested, want->sites[site].managed_requested);
        CHECK_EQUAL(held[site].imported, want->sites[site].imported);
    }
    free(snapshot);
}

static void check_sums(const ReportDevice *device, const ReportSnapshot *moment)
{
    CHECK_EQUAL(device->driver_reserved_bytes + moment->other_processes_bytes + moment->used_bytes +
                    moment->free_bytes,
                CUDA_TOTAL + DRIVER_RESERVE);
    int64_t used = 0, context = 0;
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        int64_t by_sites = 0;
        CMT_EACH (holding, moment->sites) {
            by_sites += holding->bytes[bucket];
        }
        CHECK_EQUAL(by_sites, moment->bytes[bucket]);
        used += by_sites;
    }
    CHECK_EQUAL(used, moment->used_bytes);
    for (int item = 0; item < ITEM_COUNT; item++) {
        context += moment->context[item];
    }
    CHECK_EQUAL(context, moment->bytes[BUCKET_CONTEXT]);
    CMT_EACH (block, moment->blocks) {
        int64_t live = 0, holes = 0, size = 0;
        CMT_EACH (cell, block->cells) {
            live += cell->live_bytes;
            holes += cell->hole_bytes;
            size +=
                cell->live_bytes + cell->padding_bytes + cell->hole_bytes + cell->never_used_bytes;
        }
        CHECK(live == block->live_bytes && holes == block->hole_bytes && size == BLOCK_SIZE);
    }
}

static void check_device(const ReportDevice *device, const Expected *expected)
{
    check_sums(device, &device->peak);
    check_sums(device, &device->exit);
    CMT_EACH (moment, device->snapshots) {
        check_sums(device, moment);
    }
    CHECK_EQUAL(device->peak.time_ns, expected->peak_time_ns);
    CHECK_EQUAL(device->max.used_bytes, expected->most.used);
    CHECK_EQUAL(device->max.waste_bytes, expected->most_waste);
    CHECK_EQUAL(device->max.managed_requested_bytes, expected->most.managed_requested);
    CHECK_EQUAL(device->max.imported_bytes, expected->most.imported);
    for (int bucket = 0; bucket < BUCKET_COUNT; bucket++) {
        CHECK_EQUAL(device->max.bytes[bucket], expected->most.bytes[bucket]);
    }
    int64_t highest = 0, time_ns = 0;
    CMT_EACH (point, device->timeline) {
        CHECK(point->time_ns >= time_ns);
        time_ns = point->time_ns;
        highest = larger(highest, point->used_bytes);
    }
    CHECK_EQUAL(highest, expected->most.used);
}

static void check_report(Ledger *ledger, const Expected expected[DEVICES], const Script *script)
{
    Report report = {0};
    cmt_compose(&report, &(Replay){.ledger = ledger});
    CHECK_EQUAL(report.devices.count, DEVICES);
    CMT_EACH (device, report.devices) {
        check_device(device, &expected[device->ordinal]);
    }
    int64_t calls = 0, failed = 0;
    CMT_EACH (site, report.sites) {
        calls += site->calls + site->failed;
        failed += site->failed;
    }
    CMT_EACH (call, report.calls) {
        CHECK(call == report.calls.items || call->seq > call[-1].seq);
        failed -= call->result != 0;
    }
    CHECK_EQUAL(calls, script->seq);
    CHECK_EQUAL(report.calls.count + report.calls_omitted, script->seq);
    CHECK_EQUAL(failed, 0);
    cmt_report_free(&report);
}

/* A snapshot brings the sites' waste up to date, so some runs must take few. */
static void play(uint64_t seed, int steps, int steps_per_snapshot)
{
    static Script script;
    Expected expected[DEVICES] = {0};
    Ledger *ledger = cmt_ledger_new();
    script_start(&script, seed, apply_to, ledger);
    for (int step = 1; step <= steps; step++) {
        script_step(&script);
        Expected *it = &expected[script.ordinal];
        follow(it, &script);
        check_account(&ledger->devices[script.ordinal]->now, &it->now);
        if (step % steps_per_snapshot == 0) {
            check_and_free(cmt_ledger_peak(ledger, script.ordinal), &it->peak);
            check_and_free(cmt_ledger_exit(ledger, script.ordinal),
                           it->has_ended ? &it->at_end : &it->now);
        }
    }
    check_report(ledger, expected, &script);
    cmt_ledger_free(ledger);
}

int main(void)
{
    for (uint64_t seed = 1; seed <= 60; seed++) {
        play(seed, 1000, seed % 2 ? 1 : 37);
    }
    play(0, 3 * FIRST_CALLS_KEPT, 101);
    return 0;
}
