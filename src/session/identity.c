/* Which process this is, and of which run: the rest of process.h. */
#include "base/arena.h"
#include "base/settings.h"
#include "session/process.h"
#include "session/recorder.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* Innermost launcher first: torchrun is often started by srun or mpirun. */
static const struct {
    const char *rank, *local_rank, *world_size;
} launchers[] = {
    {"RANK", "LOCAL_RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "MPI_LOCALRANKID", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_LOCALID", "SLURM_STEP_NUM_TASKS"},
};

/* Only these: reports get attached to public bugs, and other variables hold secrets. */
static const char *const reported_variables[] = {
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_MODULE_LOADING",
    "CUDA_MODULE_DATA_LOADING",
    "CUDA_DEVICE_MAX_CONNECTIONS",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MANAGED_FORCE_DEVICE_ALLOC",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "CUBLAS_WORKSPACE_CONFIG",
    "NCCL_BUFFSIZE",
    "NCCL_CUMEM_ENABLE",
    "NCCL_MAX_NCHANNELS",
    "PYTORCH_ALLOC_CONF",
    "PYTORCH_CUDA_ALLOC_CONF",
    "PYTORCH_NO_CUDA_MEMORY_CACHING",
    "XLA_PYTHON_CLIENT_ALLOCATOR",
    "XLA_PYTHON_CLIENT_MEM_FRACTION",
    "XLA_PYTHON_CLIENT_PREALLOCATE",
    "TF_FORCE_GPU_ALLOW_GROWTH",
    "TF_GPU_ALLOCATOR",
    "CUPY_GPU_MEMORY_LIMIT",
    "CUMEMTRACE_MEASURE",
    "CUMEMTRACE_CUPTI",
};

static long number_in(const char *variable)
{
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return text && end != text && *end == '\0' && number >= 0 ? number : -1;
}

static int find_launcher(void)
{
    for (size_t i = 0; i < CMT_COUNT(launchers); i++) {
        if (number_in(launchers[i].rank) >= 0) {
            return (int)i;
        }
    }
    return -1;
}

long cmt_process_rank(void)
{
    int launcher = find_launcher();
    return launcher < 0 ? -1 : number_in(launchers[launcher].rank);
}

/* Not cmt_file_read, whose buffer is too large for the stacks that some threads have. */
static FILE *open_proc(long pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%ld/%s", pid, name);
    return fopen(path, "re");
}

/* Gives the strings of a file one by one; at the end it closes the file and frees the text. */
typedef struct {
    FILE *file;
    char *text;
    size_t capacity;
} Strings;

static bool next_string(Strings *strings)
{
    if (!strings->file) {
        return false;
    }
    if (getdelim(&strings->text, &strings->capacity, '\0', strings->file) > 0) {
        return true;
    }
    fclose(strings->file);
    free(strings->text);
    return false;
}

static bool was_preloaded(long pid)
{
    bool found = false;
    for (Strings variables = {.file = open_proc(pid, "environ")}; next_string(&variables);) {
        found |= strncmp(variables.text, "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0 &&
                 strstr(variables.text, "libcumemtrace");
    }
    return found;
}

static bool read_stat(long pid, long *parent, unsigned long long *start_tick)
{
    bool found = false;
    for (Strings stat = {.file = open_proc(pid, "stat")}; next_string(&stat);) {
        const char *fields = strrchr(stat.text, ')');
        found = fields && sscanf(fields,
                                 ") %*c %ld %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s "
                                 "%*s %*s %*s %*s %llu",
                                 parent, start_tick) == 2;
    }
    return found;
}

const char *cmt_process_run_id(void)
{
    static char id[48];
    const char *given = getenv(CMT_RUN_ID_VARIABLE);
    if (given && *given) {
        return given;
    }
    if (!*id) {
        /* The run began with the eldest ancestor that had the library. */
        long pid = getpid();
        long parent = 0;
        unsigned long long start_tick = 0;
        while (read_stat(pid, &parent, &start_tick) && parent > 0 && was_preloaded(parent)) {
            pid = parent;
        }
        snprintf(id, sizeof id, "%llx-%ld", start_tick, pid);
    }
    return id;
}

static void record_number_in(const char *name, const char *variable)
{
    if (number_in(variable) >= 0) {
        cmt_record_fact(0, name, "%ld", number_in(variable));
    }
}

static void record_command(void)
{
    enum {
        MOST_BYTES = 32 << 10
    };
    size_t size = 0;
    for (Strings command = {.file = open_proc(getpid(), "cmdline")}; next_string(&command);) {
        if (size < MOST_BYTES) {
            cmt_record_fact(0, "argument", "%s", command.text);
        }
        size += strlen(command.text) + 1;
    }
}

void cmt_process_describe(void)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    struct timespec start = cmt_process_start_time();
    cmt_record_fact(0, "pid", "%d", getpid());
    cmt_record_fact(0, "ppid", "%d", getppid());
    cmt_record_fact(0, "host", "%s", host);
    cmt_record_fact(0, "program", "%s", program_invocation_short_name);
    cmt_record_fact(0, "start_ns", "%lld%09ld", (long long)start.tv_sec, start.tv_nsec);
    cmt_record_fact(0, "run_id", "%s", cmt_process_run_id());
    record_command();
    int launcher = find_launcher();
    if (launcher >= 0) {
        record_number_in("rank", launchers[launcher].rank);
        record_number_in("local_rank", launchers[launcher].local_rank);
        record_number_in("world_size", launchers[launcher].world_size);
    }
    for (size_t i = 0; i < CMT_COUNT(reported_variables); i++) {
        const char *value = getenv(reported_variables[i]);
        if (value) {
            cmt_record_fact(0, "variable", "%s=%s", reported_variables[i], value);
        }
    }
    for (const char *label = getenv("CUMEMTRACE_LABELS"); label && *label;) {
        int length = (int)strcspn(label, ",");
        if (length > 0) {
            cmt_record_fact(0, "label", "%.*s", length, label);
        }
        label += length + (label[length] == ',');
    }
}
