#include "cupti/records.h"

#include "cupti/cupti.h"
#include "cupti/ranges.h"
#include "session/process.h"
#include "session/recorder.h"

#include <inttypes.h>

enum {
    HOOKED_SLOTS = 1 << 20,
    /* Facts are kept for ever, and a program may set marks without end. */
    MOST_STORES_AT_MARKS = 1024,
};

/* The audit needs nothing of the hooks but that they are on the stack when CUPTI sees the call.
 * Each id has one slot, until a later one takes it. */
static _Atomic uint32_t hooked[HOOKED_SLOTS];

/* Under the recorder's lock. */
static Ranges ranges;
static int64_t audited_count, missed_count, missed_bytes;

void cmt_records_note_hooked(uint32_t correlation)
{
    atomic_store_explicit(&hooked[correlation % HOOKED_SLOTS], correlation, memory_order_relaxed);
}

static void audit(const MemoryRecord *record)
{
    uint32_t id = record->correlation;
    uint32_t held = atomic_load_explicit(&hooked[id % HOOKED_SLOTS], memory_order_relaxed);
    bool is_forgotten = held != 0 && (int32_t)(held - id) > 0;
    /* A graph's launch also tells of the chunk behind its allocations, with no address. */
    if (id == 0 || is_forgotten || record->address == 0) {
        return;
    }
    audited_count++;
    if (held != id) {
        missed_count++;
        missed_bytes += (int64_t)record->bytes;
    }
}

static void take_memory(const MemoryRecord *record)
{
    uint32_t kind = record->memory_kind;
    if (record->operation == MEMORY_RELEASED && kind == MEMORY_MANAGED) {
        cmt_ranges_note_free(&ranges, record->address, record->time);
    } else if (record->operation == MEMORY_ALLOCATED &&
               (kind == MEMORY_DEVICE || kind == MEMORY_ARRAY || kind == MEMORY_MANAGED)) {
        audit(record);
    }
}

static void count(const Range *range, Migration migration)
{
    if (range) {
        cmt_record(
            CMT_EVENT(MigrationEvent, EVENT_MIGRATION, range->device, range->site, migration));
    }
}

/* One transfer may run through several allocations. */
static void take_transfer(const CounterRecord *record)
{
    uint64_t end = record->address + record->value;
    for (uint64_t at = record->address; at < end;) {
        const Range *range = cmt_ranges_find(&ranges, at, record->start);
        uint64_t next = range ? range->end : at + MANAGED_PAGE;
        int64_t bytes = (int64_t)((next < end ? next : end) - at);
        count(range, record->counter == COUNTER_TO_DEVICE ? (Migration){.to_device_bytes = bytes}
                                                          : (Migration){.to_host_bytes = bytes});
        at += (uint64_t)bytes;
    }
}

static void take_counter(const CounterRecord *record)
{
    if (record->counter == COUNTER_TO_DEVICE || record->counter == COUNTER_TO_HOST) {
        take_transfer(record);
    } else if (record->counter == COUNTER_GPU_FAULTS) {
        count(cmt_ranges_find(&ranges, record->address, record->start),
              (Migration){.gpu_faults = (int64_t)record->value});
    } else if (record->counter == COUNTER_CPU_FAULT) {
        /* Its value is the address of the instruction. */
        count(cmt_ranges_find(&ranges, record->address, record->start),
              (Migration){.cpu_faults = 1});
    }
}

void cmt_records_take(const uint32_t *record)
{
    if (!cmt_recorder_lock()) {
        return;
    }
    if (*record == RECORD_MEMORY) {
        take_memory((const MemoryRecord *)record);
    } else if (*record == RECORD_COUNTER) {
        take_counter((const CounterRecord *)record);
    }
    cmt_recorder_unlock();
}

void cmt_records_note_loss(void)
{
    static atomic_bool has_complained;
    if (!atomic_exchange(&has_complained, true)) {
        cmt_complain("some of CUPTI's records were lost: its figures in the report are too low");
    }
}

void cmt_cupti_note_managed(const Ledger *ledger, uint64_t address, uint64_t time)
{
    const Object *object = cmt_ledger_object(ledger, address);
    if (object && !cmt_ranges_add(&ranges, ledger, &object->state, time)) {
        cmt_records_note_loss();
    }
}

void cmt_records_store_audit(bool for_report)
{
    static int64_t stored_count = -1;
    static int stores_at_marks;
    if (!cmt_recorder_lock()) {
        return;
    }
    if (audited_count != stored_count && (for_report || stores_at_marks < MOST_STORES_AT_MARKS)) {
        stores_at_marks += !for_report;
        stored_count = audited_count;
        cmt_record_fact(0, "cupti_audited_count", "%" PRId64, audited_count);
        cmt_record_fact(0, "cupti_missed_count", "%" PRId64, missed_count);
        cmt_record_fact(0, "cupti_missed_bytes", "%" PRId64, missed_bytes);
    }
    cmt_recorder_unlock();
}
