/* Loading the driver, lazy primary contexts, and errors. */
#include "runtime/runtime.h"

#include "errors.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#define MAX_DEVICES 8

DriverCalls cmt_driver;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static int start_result = cudaErrorInsufficientDriver;
static int device_count;
static CUcontext primaries[MAX_DEVICES];
static atomic_bool is_retained[MAX_DEVICES];
static pthread_mutex_t retain_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local cudaError_t last_error;

static void start(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        return;
    }
    PFN_cuGetProcAddress_v12000 resolve = dlsym(library, "cuGetProcAddress_v2");
    CUcontext (*primary_of)(int) = dlsym(library, "cmt_sim_primary_context");
    if (!resolve || !primary_of) {
        return;
    }
    resolve("cuGetProcAddress", (void **)&resolve, 12000, 0, NULL);
#define RESOLVE(name, version) resolve(#name, (void **)&cmt_driver.name, version, 0, NULL);
    DRIVER_CALLS(RESOLVE)
    start_result = cmt_driver.cuInit(0);
    cmt_driver.cuDeviceGetCount(&device_count);
    for (int device = 0; device < device_count; device++) {
        primaries[device] = primary_of(device);
    }
}

cudaError_t cmt_runtime_start(void)
{
    pthread_once(&once, start);
    return start_result;
}

/* As in the real runtime, the primary context is made current before it is active. */
static int use_device(int device)
{
    if (device < 0 || device >= device_count) {
        return cudaErrorInvalidDevice;
    }
    int result = cmt_driver.cuCtxSetCurrent(primaries[device]);
    if (result == CUDA_SUCCESS && !is_retained[device]) {
        pthread_mutex_lock(&retain_lock);
        if (!is_retained[device]) {
            CUcontext context;
            result = cmt_driver.cuDevicePrimaryCtxRetain(&context, device);
            is_retained[device] = result == CUDA_SUCCESS;
        }
        pthread_mutex_unlock(&retain_lock);
    }
    return result;
}

cudaError_t cmt_runtime_enter(void)
{
    CUcontext current = NULL;
    int result = cmt_runtime_start();
    result = result ? result : (int)cmt_driver.cuCtxGetCurrent(&current);
    if (result != CUDA_SUCCESS) {
        return result;
    }
    for (int device = 0; device < device_count; device++) {
        if (current == primaries[device] && !is_retained[device]) {
            return use_device(device);
        }
    }
    return current ? cudaSuccess : use_device(0);
}

cudaError_t cmt_runtime_result(int result)
{
    if (result != cudaSuccess) {
        last_error = result;
    }
    return result;
}

cudaError_t cudaSetDevice(int device)
{
    int result = cmt_runtime_start();
    return cmt_runtime_result(result ? result : use_device(device));
}

static int current_device(int *device)
{
    int result = cmt_runtime_start();
    result = result ? result : (int)cmt_driver.cuCtxGetDevice(device);
    if (result == CUDA_ERROR_INVALID_CONTEXT && device) {
        *device = 0;
        return cudaSuccess;
    }
    return result;
}

cudaError_t cudaGetDevice(int *device)
{
    return cmt_runtime_result(current_device(device));
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (count) {
        *count = 0;
    }
    return AFTER(cmt_runtime_start, cuDeviceGetCount(count));
}

cudaError_t cudaDriverGetVersion(int *version)
{
    return AFTER(cmt_runtime_start, cuDriverGetVersion(version));
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    return AFTER(cmt_runtime_start,
                 cuDeviceGetAttribute(value, (CUdevice_attribute)attribute, device));
}

cudaError_t cudaDeviceReset(void)
{
    int device;
    int result = current_device(&device);
    if (result == cudaSuccess) {
        pthread_mutex_lock(&retain_lock);
        result = cmt_driver.cuDevicePrimaryCtxReset(device);
        if (atomic_exchange(&is_retained[device], false)) {
            cmt_driver.cuDevicePrimaryCtxRelease(device);
        }
        pthread_mutex_unlock(&retain_lock);
    }
    return cmt_runtime_result(result);
}

cudaError_t cudaDeviceEnablePeerAccess(int peer, unsigned flags)
{
    int device = 0;
    int result = current_device(&device);
    result = result ? result : use_device(peer);
    result = result ? result : use_device(device);
    return result ? cmt_runtime_result(result)
                  : IN_CONTEXT(cuCtxEnablePeerAccess(primaries[peer], flags));
}

FORWARD(cudaDeviceSynchronize, cuCtxSynchronize(NULL), void)
FORWARD(cudaDeviceGetLimit, cuCtxGetLimit(value, (CUlimit)limit), size_t *value,
        enum cudaLimit limit)
FORWARD(cudaDeviceSetLimit, cuCtxSetLimit((CUlimit)limit, value), enum cudaLimit limit,
        size_t value)

cudaError_t cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t cudaGetLastError(void)
{
    cudaError_t error = last_error;
    last_error = cudaSuccess;
    return error;
}

#define RUNTIME_ERRORS(X)                                                                          \
    CMT_SIM_ERRORS(X) X(, cudaErrorInsufficientDriver, "the simulated driver was not found")
#define AS_NAME(driver_code, code, text) error == code ? #code:
#define AS_TEXT(driver_code, code, text) error == code ? text:

const char *cudaGetErrorName(cudaError_t error)
{
    return RUNTIME_ERRORS(AS_NAME) "unrecognized error code";
}

const char *cudaGetErrorString(cudaError_t error)
{
    return RUNTIME_ERRORS(AS_TEXT) "unrecognized error code";
}
