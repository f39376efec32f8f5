#include "probe/print.h"

#include "plan/byte_table.h"

static const char *or_unknown(const char *text)
{
    return *text ? text : "unknown";
}

static void add_neighbours(Table *table, const Profile *profile, const Neighbours *neighbours)
{
    cmt_byte_row(table, TONE_PLAIN, "- other processes", profile->other_processes_bytes);
    int64_t unlisted = cmt_or_zero(profile->other_processes_bytes);
    CMT_EACH (each, *neighbours) {
        const char *label = cmt_arena_printf(table->screen->arena, "    %s (pid %lld)",
                                             each->name ? each->name : "?", (long long)each->pid);
        cmt_byte_row(table, TONE_DIM, label, each->bytes);
        unlisted -= cmt_or_zero(each->bytes);
    }
    if (neighbours->count > 0 && unlisted > 0) {
        cmt_byte_row(table, TONE_DIM, "    charged to no process", unlisted);
    }
}

static void add_account(Table *table, const Profile *profile, const Neighbours *neighbours)
{
    cmt_byte_row(table, TONE_BOLD, "total", profile->total_bytes);
    cmt_byte_row(table, TONE_PLAIN, "- reserved by the driver", profile->driver_reserved_bytes);
    add_neighbours(table, profile, neighbours);
    cmt_byte_row(table, TONE_PLAIN, "- a context", profile->context_bytes);
    cmt_byte_row(table, TONE_BOLD, "= free", profile->free_bytes);
    if (profile->largest_request_bytes != CMT_UNKNOWN) {
        cmt_byte_row(table, TONE_BOLD, "largest request that succeeds",
                     profile->largest_request_bytes);
    }
}

static void add_geometry(Table *table, const Profile *profile)
{
    cmt_byte_row(table, TONE_PLAIN, "alignment", profile->alignment_bytes);
    cmt_byte_row(table, TONE_PLAIN, "block that small requests share", profile->block_bytes);
    cmt_byte_row(table, TONE_PLAIN, "rounding of large requests", profile->large_step_bytes);
    cmt_byte_row(table, TONE_PLAIN, "pool chunk", profile->pool_chunk_bytes);
    cmt_byte_row(table, TONE_PLAIN, "cost of a byte of stack", profile->stack_byte_cost_bytes);
}

static void print_remarks(const Screen *screen, const Profile *profile)
{
    bool exact = profile->matched_calls == profile->checked_calls;
    CMT_SAY(screen, exact ? TONE_GREEN : TONE_YELLOW, "The model matched %s of %s random calls.%s",
            cmt_grouped((uint64_t)profile->matched_calls).text,
            cmt_grouped((uint64_t)profile->checked_calls).text,
            exact ? "" : " Another process disturbed them, or this driver follows another rule.");
    if (profile->other_processes_bytes == CMT_UNKNOWN) {
        CMT_SAY(screen, TONE_YELLOW, "Without NVML, what other processes hold counts as context.");
    }
    if (profile->largest_request_bytes == CMT_UNKNOWN) {
        CMT_SAY(screen, TONE_DIM, "--largest finds the largest request that succeeds.");
    }
}

void cmt_probe_print(const Screen *screen, const Profile *profile, const Neighbours *neighbours)
{
    const char *driver =
        *profile->libcuda_version ? profile->libcuda_version : profile->kernel_driver_version;
    CMT_SAY(screen, TONE_BOLD, "%s%s, driver %s, CUDA %s", profile->name,
            profile->simulated ? " (simulated)" : "", or_unknown(driver),
            or_unknown(profile->cuda_version));
    fputc('\n', screen->out);
    Table table = cmt_byte_table(screen);
    add_account(&table, profile, neighbours);
    for (size_t i = 0; i < table.column_count; i++) {
        cmt_table_cell(&table, TONE_PLAIN, NULL);
    }
    add_geometry(&table, profile);
    cmt_table_print(&table);
    fputc('\n', screen->out);
    print_remarks(screen, profile);
}
