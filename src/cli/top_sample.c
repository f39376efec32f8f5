#include "cli/top.h"

#include "base/units.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* A device whose last context has gone keeps the moment before that as its exit. */
static void look_at_present(Ledger *ledger)
{
    for (unsigned device = 0; device < MOST_DEVICES; device++) {
        if (ledger->devices[device]) {
            cmt_ledger_apply(
                ledger, CMT_EVENT(ContextEvent, EVENT_CONTEXT, device, .change = CONTEXT_CREATED));
        }
    }
}

static void add_journal(Sample *sample, const char *path, int64_t pid, NameCache *names)
{
    Replay replay;
    const char *failure = cmt_journal_replay(&sample->arena, path, &replay);
    sample->may_change |= replay.has_writer;
    if (failure) {
        *CMT_PUSH(&sample->arena, sample->problems) = failure;
        return;
    }
    if (replay.has_writer) {
        look_at_present(replay.ledger);
    }
    Report *report = CMT_NEW(&sample->arena, Report, 1);
    cmt_compose_with(report, &replay, names);
    cmt_ledger_free(replay.ledger);
    *CMT_PUSH(&sample->arena, sample->processes) =
        (Watched){report, pid == CMT_UNKNOWN ? report->process.pid : pid, replay.has_writer};
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static void add_everyone(Sample *sample, NameCache *names)
{
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        long pid = strtol(entry->d_name, NULL, 10);
        const char *journal =
            is_number(entry->d_name) ? cmt_journal_of_process(&sample->arena, pid) : NULL;
        if (journal) {
            add_journal(sample, journal, pid, names);
        }
    }
    if (processes) {
        closedir(processes);
    }
    sample->may_change = true;
}

/* One that has ended and not been waited for is still listed, but has no program. */
static bool has_program(Arena *arena, long pid)
{
    return access(cmt_arena_printf(arena, "/proc/%ld/exe", pid), F_OK) == 0;
}

static void add_process(Sample *sample, const char *number, NameCache *names)
{
    long pid = strtol(number, NULL, 10);
    const char *journal = cmt_journal_of_process(&sample->arena, pid);
    int failure = errno;
    if (journal) {
        add_journal(sample, journal, pid, names);
        return;
    }
    bool is_waited_for = !failure && has_program(&sample->arena, pid);
    sample->may_change |= is_waited_for;
    *CMT_PUSH(&sample->arena, sample->problems) =
        cmt_arena_printf(&sample->arena, "process %s: %s", number,
                         is_waited_for ? "it is not being profiled, or has made no CUDA context yet"
                         : failure && failure != ENOENT ? strerror(failure)
                                                        : "it is not running");
}

void cmt_top_sample(Sample *sample, char **sources, int source_count, NameCache *names)
{
    if (source_count == 0) {
        add_everyone(sample, names);
    }
    for (int i = 0; i < source_count; i++) {
        if (is_number(sources[i]) && access(sources[i], F_OK) != 0) {
            add_process(sample, sources[i], names);
        } else {
            add_journal(sample, sources[i], CMT_UNKNOWN, names);
        }
    }
}

void cmt_top_sample_free(Sample *sample)
{
    CMT_EACH (process, sample->processes) {
        cmt_report_free(process->report);
    }
    cmt_arena_free(&sample->arena);
    *sample = (Sample){0};
}
