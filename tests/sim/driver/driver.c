/* The driver's life: before cuInit, up, down at exit, and dead in a forked child. */
#include "driver/driver.h"

#include "extras.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

int cumemtrace_simulated_driver = 1;

static _Atomic CUresult status = CUDA_ERROR_NOT_INITIALIZED;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static bool in_compat_folder;

CUresult cmt_driver_status(void)
{
    return status;
}

int cmt_driver_lock(void)
{
    return pthread_mutex_lock(&lock);
}

void cmt_driver_unlock(const int *locked)
{
    (void)locked;
    pthread_mutex_unlock(&lock);
}

void *cmt_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        abort();
    }
    return memory;
}

/* At load time, because dladdr takes the loader's lock, which no driver call may wait for. */
__attribute__((constructor)) static void read_own_name(void)
{
    Dl_info self;
    char *path = dladdr(&lock, &self) ? realpath(self.dli_fname, NULL) : NULL;
    in_compat_folder = path && strstr(path, ".so.595.");
    free(path);
}

bool cmt_driver_is_595(void)
{
    const char *version = getenv("CUSIM_LIBRARY");
    return in_compat_folder || (version && strncmp(version, "595", 3) == 0);
}

static void go_down(void)
{
    status = CUDA_ERROR_DEINITIALIZED;
}

static void disable_in_child(void)
{
    status = CUDA_ERROR_NOT_INITIALIZED;
}

static void start(void)
{
    unsigned cards = cmt_devices_open();
    if (cards) {
        cmt_board_join(cards);
        atexit(go_down);
        pthread_atfork(NULL, NULL, disable_in_child);
        status = CUDA_SUCCESS;
    }
}

API(cuInit, 2000, unsigned flags)
{
    NEED(flags == 0, INVALID_VALUE);
    pthread_once(&once, start);
    NEED(cmt_device(0), NO_DEVICE);
    return status;
}

API(cuDriverGetVersion, 2020, int *version)
{
    NEED(version, INVALID_VALUE);
    *version = cmt_driver_is_595() ? 13020 : 13000;
    return CUDA_SUCCESS;
}
