#include "meter/start.h"

#include "cupti/cupti.h"
#include "meter/moments.h"
#include "meter/operations.h"
#include "session/cancel.h"
#include "session/process.h"
#include "session/reporter.h"
#include "stack/modules.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>

typedef struct {
    size_t count;
    Baseline each[MOST_DEVICES];
    NvmlProcesses list;
} Baselines;

/* Threads may race to cuInit. The first to store these read them before any had called it. */
static Baselines *_Atomic baselines;

static bool before_init(Call *call)
{
    (void)call;
    if (baselines) {
        return false;
    }
    CMT_NOT_CANCELLABLE;
    cmt_process_uses_driver();
    Baselines *own = calloc(1, sizeof *own);
    if (!own) {
        cmt_recorder_state = RECORDER_OFF;
        cmt_complain("nothing will be recorded: %s", strerror(ENOMEM));
        return false;
    }
    for (unsigned index = 0; index < MOST_DEVICES && (index > 0 || cmt_nvml_open()); index++) {
        NvmlCard *card = cmt_nvml_card_at(index);
        NvmlMemory memory;
        if (cmt_nvml_memory(card, &memory)) {
            cmt_nvml_processes(card, &own->list);
            own->each[own->count++] =
                (Baseline){card, memory.free, cmt_level_listing(&own->list, 0)};
        }
    }
    if (!atomic_compare_exchange_strong(&baselines, &(Baselines *){NULL}, own)) {
        free(own);
    }
    return false;
}

const Operation cmt_init = {.before = before_init, .starts = true};

const Baseline *cmt_start_baseline(const Device *device)
{
    const Baselines *all = baselines;
    for (size_t i = 0; all && i < all->count; i++) {
        if (all->each[i].card == device->card) {
            return &all->each[i];
        }
    }
    return NULL;
}

static void read_measure_setting(void)
{
    const char *mode = getenv("CUMEMTRACE_MEASURE");
    cmt_measures_every_call =
        mode && (strcasecmp(mode, "every-call") == 0 || strcasecmp(mode, "every_call") == 0);
    if (mode && *mode && !cmt_measures_every_call && strcasecmp(mode, "auto") != 0) {
        cmt_complain("CUMEMTRACE_MEASURE=%s is neither auto nor every-call; using auto", mode);
    }
}

/* The driver's library is a link to libcuda.so.VERSION. */
static const char *find_libcuda_version(const void *function, char path[PATH_MAX])
{
    Dl_info place;
    const char *name = dladdr(function, &place) && realpath(place.dli_fname, path)
                           ? strstr(strrchr(path, '/'), ".so.")
                           : NULL;
    return name && strchr(name + strlen(".so."), '.') ? name + strlen(".so.") : NULL;
}

static void describe_driver(void)
{
    const void *function = (const char *)cmt_driver.cuDriverGetVersion + 1;
    StackFrame frame;
    cmt_modules_locate(&function, 1, &frame);
    static char path[PATH_MAX];
    const char *libcuda_version = find_libcuda_version(function, path);
    char kernel_version[96];
    bool has_kernel_version = cmt_nvml_driver_version(kernel_version, sizeof kernel_version);
    int version = 0;
    bool has_version = CMT_ASK(cuDriverGetVersion, &version);

    if (!cmt_recorder_lock()) {
        return;
    }
    if (libcuda_version) {
        cmt_record_fact(0, "libcuda_version", "%s", libcuda_version);
    }
    if (has_kernel_version) {
        cmt_record_fact(0, "kernel_driver_version", "%s", kernel_version);
    }
    if (has_version) {
        cmt_record_fact(0, "cuda_version", "%d.%d", version / 1000, version % 1000 / 10);
    }
    cmt_recorder_unlock();
}

bool cmt_start_recording(void)
{
    if (cmt_recorder_state == RECORDER_WAITING) {
        CMT_NOT_CANCELLABLE;
        cmt_process_uses_driver();
        cmt_nvml_open();
        bool is_simulated = dlsym(cmt_driver.library, "cumemtrace_simulated_driver") != NULL;
        dlerror();
        /* No thread waits for another here: the one waited for could need the loader's lock, and
         * the waiter hold it. */
        if (cmt_recorder_start(is_simulated)) {
            read_measure_setting();
            cmt_reporter_prepare();
            cmt_stack_prepare();
            describe_driver();
            cmt_cupti_start();
            /* Handlers run last in, first out, so this one runs while the driver is still up. */
            atexit(cmt_moments_settle_all);
        }
    }
    return cmt_is_recording();
}
