/* A random program. Each step changes the model, and tells a sink what the meter would record. */
#ifndef CMT_TESTS_SCRIPT_H
#define CMT_TESTS_SCRIPT_H

#include "check.h"
#include "ledger/ledger.h"
#include "model.h"

enum {
    CUDA_TOTAL = 1 << 30,
    DRIVER_RESERVE = 1 << 20,
};

typedef struct {
    EventSink *sink;
    void *target;
    uint64_t seed, seq, last_block;
    int64_t time_ns;
    ModelDevice devices[DEVICES];
    /* Of the step in hand. */
    int ordinal, site;
    ModelDevice *device;
    /* The state just before the step destroyed the device's last context. */
    bool ended_last_context;
    Accounts before_end;
} Script;

#define PICK(bound) ((int)random_below(&script->seed, bound))
#define TELL(Struct, type, ...)                                                                    \
    script->sink(script->target, CMT_EVENT(Struct, type, script->ordinal, __VA_ARGS__))

static inline uint32_t site_id(int ordinal, int site)
{
    return (uint32_t)(1 + ordinal * SITES + site);
}

static inline uint32_t this_site(const Script *script)
{
    return site_id(script->ordinal, script->site);
}

static inline uint64_t address_of(const Script *script, int64_t start)
{
    return ((uint64_t)(script->ordinal + 1) << 32) + (uint64_t)start;
}

/* One that exists, or 0, which stands for none. */
static inline int pick_context(Script *script)
{
    int context = 1 + PICK(CONTEXTS);
    return script->device->has_context[context] ? context : 0;
}

#include "script_allocations.h"
#include "script_others.h"

static inline void tell_strings(Script *script, EventType type, const char *first,
                                const char *second)
{
    _Alignas(8) struct {
        Event head;
        char strings[120];
    } note = {.head = {type, script->ordinal, sizeof note}};
    snprintf(note.strings, sizeof note.strings, "%s%c%s", first, '\0', second);
    script->sink(script->target, &note.head);
}

static inline void tell_stack(Script *script, uint64_t native, StackFrame frame)
{
    const struct {
        Event head;
        uint64_t native;
        StackFrame frame;
    } note = {{NOTE_STACK, 0, sizeof note}, native, frame};
    script->sink(script->target, &note.head);
}

/* Site number n of either device is line n + 1 of one file. */
static inline void script_start(Script *script, uint64_t seed, EventSink *sink, void *target)
{
    *script = (Script){.sink = sink, .target = target, .seed = seed};
    tell_strings(script, NOTE_TEXT, "cuMemAlloc_v2", "");
    tell_strings(script, NOTE_TEXT, "train.py", "");
    tell_strings(script, NOTE_MODULE, "/nowhere/app", "0123abcd");
    tell_stack(script, 0, (StackFrame){.native = {.module = 1, .offset = 4096}});
    for (uint32_t line = 1; line <= SITES; line++) {
        tell_stack(script, 1, (StackFrame){.script = {2, 2, line, 0}});
    }
    for (script->ordinal = 0; script->ordinal < DEVICES; script->ordinal++) {
        char number[32];
        snprintf(number, sizeof number, "%d", CUDA_TOTAL);
        tell_strings(script, NOTE_FACT, "device.cuda_total", number);
        snprintf(number, sizeof number, "%d", CUDA_TOTAL + DRIVER_RESERVE);
        tell_strings(script, NOTE_FACT, "device.total", number);
        tell_strings(script, NOTE_FACT, "device.attribution", "process");
        for (uint32_t site = 0; site < SITES; site++) {
            TELL(SiteNote, NOTE_SITE, .stack = 2 + site, .function = 1,
                 .kind = (uint32_t)PICK(SITE_KIND_COUNT));
        }
        for (int pool = 0; pool < POOLS; pool++) {
            script->devices[script->ordinal].pools[pool].owner = -1;
        }
    }
}

/* One batch, on one device. */
static inline void script_step(Script *script)
{
    static void (*const steps[])(Script *) = {
        allocate,        allocate,         allocate,    allocate,      free_allocation,
        free_allocation, free_too_late,    resize_pool, change_thing,  change_thing,
        add_charge,      give_charge_back, set_level,   tell_the_rest, change_context};
    script->ordinal = PICK(DEVICES);
    script->device = &script->devices[script->ordinal];
    script->site = PICK(SITES);
    script->ended_last_context = false;
    steps[PICK(sizeof steps / sizeof *steps)](script);
    script->seq++;
    script->time_ns += 1 + PICK(1000);
    /* In statements of their own, as an initialiser's order is the compiler's choice. */
    int result = PICK(40) ? 0 : 2;
    int bytes = PICK(1 << 20);
    TELL(CallEvent, EVENT_CALL, .site = this_site(script), .result = result,
         .source = (uint32_t)bytes % SOURCE_COUNT, .time_ns = script->time_ns,
         .requested = (uint64_t)bytes, .delta = bytes - 4096);
    if (PICK(30) == 0) {
        TELL(MomentEvent, EVENT_MOMENT, .kind = (uint32_t)(MOMENT_MARK + PICK(3)),
             .site = this_site(script), .time_ns = script->time_ns, .name = "step");
    }
}

#endif
