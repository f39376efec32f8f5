#include "compose/internal.h"

#include "findings/findings.h"

#include <stdlib.h>
#include <time.h>

static const char *const source_names[] = {CMT_SOURCES(CMT_AS_NAME)};

/* Facts of one name, each NAME=VALUE. */
static TextMap pairs_in(Composer *composer, const char *name)
{
    TextMap map = {0};
    CMT_EACH (fact, composer->facts) {
        if (strcmp(fact->name, name) == 0) {
            int length = (int)strcspn(fact->value, "=");
            *CMT_PUSH(composer->arena, map) =
                (TextPair){cmt_arena_printf(composer->arena, "%.*s", length, fact->value),
                           fact->value + length + (fact->value[length] == '=')};
        }
    }
    return map;
}

static const char *format_time(Arena *arena, int64_t since_epoch_ns)
{
    time_t seconds = since_epoch_ns / 1000000000;
    struct tm parts;
    char text[64];
    if (since_epoch_ns < 0 || !gmtime_r(&seconds, &parts)) {
        return NULL;
    }
    strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%S", &parts);
    return cmt_arena_printf(arena, "%s.%06dZ", text, (int)(since_epoch_ns % 1000000000 / 1000));
}

static int64_t last_event_time(const Ledger *ledger)
{
    int64_t latest = 0;
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        if (ledger->devices[device] && ledger->devices[device]->now.time_ns > latest) {
            latest = ledger->devices[device]->now.time_ns;
        }
    }
    return latest;
}

static void describe_process(Composer *composer, const Replay *replay)
{
    int64_t exit_ns = cmt_fact_number(composer, 0, "exit_ns");
    const char *program = cmt_fact(composer, 0, "program");
    ReportProcess *process = &composer->report->process;
    *process = (ReportProcess){
        .pid = cmt_fact_number(composer, 0, "pid"),
        .ppid = cmt_fact_number(composer, 0, "ppid"),
        .host = cmt_fact(composer, 0, "host"),
        .program = program ? program : "unknown",
        .start_time = format_time(composer->arena, cmt_fact_number(composer, 0, "start_ns")),
        .ended = exit_ns != CMT_UNKNOWN ? "exit"
                 : replay->has_writer   ? "running"
                                        : "killed",
        .duration_ns = exit_ns != CMT_UNKNOWN ? exit_ns : last_event_time(composer->ledger),
        .run_id = cmt_fact(composer, 0, "run_id"),
        .rank = cmt_fact_number(composer, 0, "rank"),
        .local_rank = cmt_fact_number(composer, 0, "local_rank"),
        .world_size = cmt_fact_number(composer, 0, "world_size"),
        .labels = pairs_in(composer, "label"),
    };
    CMT_EACH (fact, composer->facts) {
        if (strcmp(fact->name, "argument") == 0) {
            *CMT_PUSH(composer->arena, process->command) = fact->value;
        }
    }
}

static void describe_surroundings(Composer *composer)
{
    composer->report->environment = (ReportEnvironment){
        .kernel_driver_version = cmt_fact(composer, 0, "kernel_driver_version"),
        .libcuda_version = cmt_fact(composer, 0, "libcuda_version"),
        .cuda_version = cmt_fact(composer, 0, "cuda_version"),
        .simulated = cmt_fact_number(composer, 0, "simulated") == 1,
        .variables = pairs_in(composer, "variable"),
    };
    const char *status = cmt_fact(composer, 0, "cupti");
    composer->report->cupti = (ReportCupti){
        .status = status ? status : "off",
        .audited_count = cmt_fact_number(composer, 0, "cupti_audited_count"),
        .missed_count = cmt_fact_number(composer, 0, "cupti_missed_count"),
        .missed_bytes = cmt_fact_number(composer, 0, "cupti_missed_bytes"),
    };
}

static const char *result_name(const TextMap *names, int32_t result)
{
    CMT_EACH (pair, *names) {
        if (strtol(pair->name, NULL, 10) == result) {
            return pair->value;
        }
    }
    return result == 0 ? "CUDA_SUCCESS" : NULL;
}

static void add_call(Composer *composer, const SavedCall *saved, const TextMap *result_names)
{
    Report *report = composer->report;
    const CallEvent *call = &saved->call;
    int64_t index = cmt_site_index(composer, call->site);
    const ReportSite *site = &report->sites.items[index];
    int64_t free_after = CMT_UNKNOWN;
    CMT_EACH (device, report->devices) {
        if (device->ordinal == site->device &&
            (call->source == SOURCE_MEASURED || call->source == SOURCE_PROCESS)) {
            free_after = device->cuda_total_bytes - saved->in_use;
        }
    }
    *CMT_PUSH(composer->arena, report->calls) = (ReportCall){
        .seq = (int64_t)saved->seq,
        .time_ns = call->time_ns,
        .thread = call->thread,
        .api = site->api,
        .device = site->device,
        .site = index,
        .requested_bytes = strcmp(site->kind, "local_memory") == 0 ? 0 : call->requested,
        .delta_bytes = call->delta,
        .free_after_bytes = free_after,
        .source = source_names[call->source],
        .result = call->result,
        .result_name = result_name(result_names, call->result),
        .frees = call->frees ? (int64_t)call->frees : CMT_UNKNOWN,
    };
}

static void add_calls(Composer *composer)
{
    const Ledger *ledger = composer->ledger;
    TextMap result_names = pairs_in(composer, "result");
    uint64_t first_recent = ledger->seq > FIRST_CALLS_KEPT + LAST_CALLS_KEPT
                                ? ledger->seq - LAST_CALLS_KEPT + 1
                                : FIRST_CALLS_KEPT + 1;
    for (size_t i = 0; i < FIRST_CALLS_KEPT; i++) {
        if (ledger->first_calls[i].seq) {
            add_call(composer, &ledger->first_calls[i], &result_names);
        }
    }
    for (size_t i = 0; i < ledger->failure_count && ledger->failures[i].seq < first_recent; i++) {
        add_call(composer, &ledger->failures[i], &result_names);
    }
    for (uint64_t seq = first_recent; seq <= ledger->seq; seq++) {
        if (ledger->last_calls[seq % LAST_CALLS_KEPT].seq == seq) {
            add_call(composer, &ledger->last_calls[seq % LAST_CALLS_KEPT], &result_names);
        }
    }
    composer->report->calls_omitted = (int64_t)(ledger->seq - composer->report->calls.count);
}

void cmt_compose_with(Report *report, const Replay *replay, NameCache *names)
{
    Ledger *ledger = replay->ledger;
    Composer composer = {.report = report, .arena = &report->arena, .ledger = ledger};
    composer.site_indexes = CMT_NEW(composer.arena, int64_t, ledger->site_count);
    report->tool_version = CMT_VERSION;
    report->complete = !replay->gap;
    if (replay->gap) {
        *CMT_PUSH(composer.arena, report->gaps) = cmt_arena_text(composer.arena, replay->gap);
    }
    cmt_notes_read(&composer);
    cmt_frames_resolve(&composer, names);
    describe_process(&composer, replay);
    describe_surroundings(&composer);
    cmt_budget_add_sites(&composer);
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        cmt_compose_device(&composer, device);
    }
    add_calls(&composer);
    cmt_findings_add(report);
    cmt_budget_thin_snapshots(&composer);
    HASH_CLEAR(hh, composer.known_frames);
    HASH_CLEAR(hh, composer.known_sites);
}

void cmt_compose(Report *report, const Replay *replay)
{
    NameCache names = {.arena = &report->arena};
    cmt_compose_with(report, replay, &names);
    cmt_names_close(&names);
}

const char *cmt_compose_journal(Report *report, const char *path)
{
    Replay replay;
    const char *failure = cmt_journal_replay(&report->arena, path, &replay);
    if (!failure) {
        cmt_compose(report, &replay);
        cmt_ledger_free(replay.ledger);
    }
    return failure;
}
