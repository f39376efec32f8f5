/* Reads a stack as a person would: which call was made, by which library, from whose line. */
#include "compose/internal.h"

#include "report/query.h"

#include <ctype.h>
#include <inttypes.h>

static const struct {
    const char *in_path, *name;
} libraries[] = {
    {"/libcublas", "cuBLAS"},     {"/libcudnn", "cuDNN"},
    {"/libcufft", "cuFFT"},       {"/libnccl", "NCCL"},
    {"/libcusparse", "cuSPARSE"}, {"/libcusolver", "cuSOLVER"},
    {"/libcurand", "cuRAND"},     {"/libcutensor", "cuTENSOR"},
    {"/libnvshmem", "NVSHMEM"},   {"/libnvinfer", "TensorRT"},
    {"/libc10", "PyTorch"},       {"/libtorch", "PyTorch"},
    {"/jaxlib/", "JAX"},          {"/jax_plugins/", "JAX"},
    {"/jax_cuda", "JAX"},         {"/cupy/", "CuPy"},
    {"/cupy_backends/", "CuPy"},  {"/libtensorflow", "TensorFlow"},
    {"/__triton_", "Triton"},     {"/cuda_utils.cpython", "Triton"},
    {"/librmm", "RMM"},           {"/libonnxruntime", "ONNX Runtime"},
};

/* Code that the user installed, or that a tool wrote, as opposed to their own. */
static const char *const foreign_paths[] = {
    "/site-packages/",  "/dist-packages/", "/lib/python3",     "/lib64/python3", "<frozen ",
    "<eval_with_key>",  "/torchinductor_", "/usr/include/",    "/include/c++/",  "/include/crt/",
    "/include/thrust/", "/include/cub/",   "/include/cccl/",   "/include/cuda/", "/cuda_runtime.h",
    ".cudafe1.stub.c",  "/libcudart.so",   "/libcuda.so",      "/libstdc++.so",  "/libffi.so",
    "/libc.so",         "/libcumemtrace",  "/ld-linux-x86-64",
};
static const char *const foreign_functions[] = {
    "std::",
    "__gnu_cxx::",
    "thrust::",
    "cub::",
    "cuda::",
    "rmm::",
    "Kokkos::",
    "__device_stub__",
    "__cuda",
    "libcudart_static",
    "cudaLaunchKernel",
    "__wrapper__device_stub",
};

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static const char *module_path(const Report *report, const ReportFrame *frame)
{
    return frame->module == CMT_UNKNOWN ? "" : report->modules.items[frame->module].path;
}

/* cuMemAlloc_v2 and cudaStreamSynchronize_ptsz are how the headers spell what the program wrote. */
static const char *without_suffix(Arena *arena, const char *name)
{
    name += strspn(name, "_");
    return cmt_arena_printf(arena, "%.*s", (int)strcspn(name, "_"), name);
}

/* The toolkit's list, since programs name functions of their own in the same way. */
static bool is_runtime_function(const char *name)
{
    static const char *const known[] = {
#include "runtime_functions.h"
    };
    name = name && starts_with(name, "__") ? name + 2 : name;
    if (!name || !starts_with(name, "cuda") || strpbrk(name, "(<:")) {
        return false;
    }
    size_t length = strcspn(name, "_.");
    for (size_t i = 0; i < CMT_COUNT(known); i++) {
        if (strncmp(name, known[i], length) == 0 && !known[i][length]) {
            return true;
        }
    }
    return false;
}

/* cuda_runtime.h wraps many functions in templates, of the same name or another. */
static const char *wrapper_name(Arena *arena, const ReportFrame *frame, const char *api)
{
    const char *name = frame->function ? cmt_short_function(arena, frame->function) : NULL;
    bool is_in_header = frame->file && strcmp(base_name(frame->file), "cuda_runtime.h") == 0;
    return name && is_runtime_function(name) && (is_in_header || strcmp(name, api) == 0) ? name
                                                                                         : NULL;
}

Entrance cmt_label_entrance(const Report *report, Arena *arena, const FrameList *frames,
                            const char *driver_function, SiteKind kind)
{
    enum {
        DEEPEST_RUNTIME_FRAME = 24
    };
    const ReportFrame *items = frames->items;
    Entrance entrance = {without_suffix(arena, driver_function), 0};
    const char *api = NULL;
    for (size_t i = 0; !api && i < frames->count && i < DEEPEST_RUNTIME_FRAME &&
                       items[i].module == items[0].module && items[i].module != CMT_UNKNOWN;
         i++) {
        /* A shared runtime may be newer than the list. */
        if (is_runtime_function(items[i].function) ||
            (items[i].function && starts_with(items[i].function, "cuda") &&
             strstr(module_path(report, &items[i]), "/libcudart.so") &&
             isupper((unsigned char)items[i].function[4]))) {
            api = without_suffix(arena, items[i].function);
            entrance.first_frame = i + 1;
        }
    }
    for (; entrance.first_frame < frames->count; entrance.first_frame++) {
        const ReportFrame *frame = &items[entrance.first_frame];
        const char *wrapper = api ? wrapper_name(arena, frame, api) : NULL;
        if (!wrapper && !strstr(module_path(report, frame), "/libcudart.so")) {
            break;
        }
        api = wrapper ? without_suffix(arena, wrapper) : api;
    }
    /* The runtime makes a context on its way to whatever it was asked: that is another call. */
    entrance.api = api && kind != SITE_CONTEXT ? api : entrance.api;
    return entrance;
}

static const char *known_library(const char *path)
{
    for (size_t i = 0; i < CMT_COUNT(libraries); i++) {
        if (strstr(path, libraries[i].in_path)) {
            return libraries[i].name;
        }
    }
    return NULL;
}

const char *cmt_label_library(const Report *report, Arena *arena, const ReportSite *site)
{
    if (site->stack.count == 0) {
        return NULL;
    }
    const ReportFrame *caller = &report->frames.items[site->stack.items[0]];
    /* Frameworks often link NCCL in. */
    CMT_EACH (index, site->stack) {
        const ReportFrame *frame = &report->frames.items[*index];
        if (frame->module != caller->module) {
            break;
        }
        if (frame->function && starts_with(frame->function, "nccl") &&
            isupper((unsigned char)frame->function[4])) {
            return "NCCL";
        }
    }
    const char *path = module_path(report, caller);
    const char *name = known_library(path);
    return name ? name : *path ? cmt_arena_text(arena, base_name(path)) : NULL;
}

static bool is_foreign_path(const char *path)
{
    for (size_t i = 0; path && i < CMT_COUNT(foreign_paths); i++) {
        if (strstr(path, foreign_paths[i])) {
            return true;
        }
    }
    return false;
}

static bool is_foreign_function(const char *name, const char *kernel)
{
    for (size_t i = 0; i < CMT_COUNT(foreign_functions); i++) {
        if (starts_with(name, foreign_functions[i])) {
            return true;
        }
    }
    /* nvcc gives each kernel a host function of its name, which launches it. */
    return kernel && strcmp(name, kernel) == 0;
}

bool cmt_is_users_frame(const Report *report, Arena *scratch, const ReportFrame *frame,
                        bool under_python, const char *kernel)
{
    const char *path = module_path(report, frame);
    if (is_foreign_path(frame->file) || is_foreign_path(path) || known_library(path)) {
        return false;
    }
    /* Under Python, native code is the user's only if they built it with its lines. */
    return frame->module == CMT_UNKNOWN ||
           ((frame->file || !under_python) &&
            !(frame->function &&
              is_foreign_function(cmt_short_function(scratch, frame->function), kernel)));
}

int64_t cmt_label_location(const Report *report, Arena *scratch, const ReportSite *site)
{
    const char *kernel = site->kernel ? cmt_short_function(scratch, site->kernel) : NULL;
    int64_t first_python = CMT_UNKNOWN;
    CMT_EACH (index, site->stack) {
        if (first_python == CMT_UNKNOWN && report->frames.items[*index].module == CMT_UNKNOWN) {
            first_python = *index;
        }
    }
    CMT_EACH (index, site->stack) {
        if (cmt_is_users_frame(report, scratch, &report->frames.items[*index],
                               first_python != CMT_UNKNOWN, kernel)) {
            return *index;
        }
    }
    /* Autograd's threads have no Python frames; the node that they run is the best there is. */
    CMT_EACH (index, site->stack) {
        const char *function = report->frames.items[*index].function;
        if (first_python == CMT_UNKNOWN && function &&
            starts_with(function, "torch::autograd::generated::") && strstr(function, "Backward")) {
            return *index;
        }
    }
    return first_python != CMT_UNKNOWN ? first_python
           : site->stack.count > 0     ? site->stack.items[0]
                                       : CMT_UNKNOWN;
}

/* FNV-1a. Keys are compared between releases, so neither it nor what goes in may change. */
static uint64_t add_to_key(uint64_t key, const char *text, size_t length)
{
    for (size_t i = 0; i <= length; i++) {
        key = (key ^ (i < length ? (unsigned char)text[i] : 0)) * UINT64_C(0x100000001b3);
    }
    return key;
}

static uint64_t add_text_to_key(uint64_t key, const char *text)
{
    return add_to_key(key, text ? text : "", text ? strlen(text) : 0);
}

/* Thrust and CUB put their version and the build's architectures in a namespace, such as
 * THRUST_300001_SM_900_NS. */
static const char *lasting_name(Arena *scratch, const char *function)
{
    const char *name = cmt_short_function(scratch, function);
    const char *start = name ? strstr(name, "::THRUST_") : NULL;
    start = start || !name ? start : strstr(name, "::CUB_");
    const char *end = start ? strstr(start + strlen("::"), "::") : NULL;
    return end ? cmt_arena_printf(scratch, "%.*s%s", (int)(start - name), name, end) : name;
}

const char *cmt_label_key(Report *report, Arena *scratch, const ReportSite *site)
{
    uint64_t key = UINT64_C(0xcbf29ce484222325);
    key = add_text_to_key(add_text_to_key(key, site->api), site->kind);
    key = add_text_to_key(key, lasting_name(scratch, site->kernel));
    const ReportFrame *previous = NULL;
    CMT_EACH (index, site->stack) {
        const ReportFrame *frame = &report->frames.items[*index];
        /* How many nameless frames a library has in a row is its own affair. */
        if (previous && !previous->function && !frame->function &&
            previous->module == frame->module) {
            continue;
        }
        previous = frame;
        const char *file = base_name(frame->module != CMT_UNKNOWN ? module_path(report, frame)
                                     : frame->file                ? frame->file
                                                                  : "");
        /* Up to the first dot: the rest is a version or an ABI tag. */
        key = add_to_key(key, file, strcspn(file, "."));
        key = add_text_to_key(key, frame->module != CMT_UNKNOWN
                                       ? lasting_name(scratch, frame->function)
                                       : frame->function);
    }
    return cmt_arena_printf(&report->arena, "%016" PRIx64, key);
}
