/* A thread inside a hook cannot change its own frames, so it reads them without the GIL. Only one
 * thing can pull them away: the main thread, as it shuts the interpreter down, frees the frames of
 * daemon threads. So other threads read behind a gate, which a Python exit handler closes and
 * drains before that. The handler is registered only once a second thread needs it. */
#include "stack/python_runtime.h"

#include "stack/python.h"
#include "stack/python_layouts.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

/* All are in CPython's stable ABI, as are PyMethodDef and METH_NOARGS. */
#define PYTHON_FUNCTIONS(X)                                                                        \
    X(const char *, Py_GetVersion, void)                                                           \
    X(int, Py_IsInitialized, void)                                                                 \
    X(void *, PyGILState_GetThisThreadState, void)                                                 \
    X(int, Py_AddPendingCall, int (*)(void *), void *)                                             \
    X(void *, PyImport_ImportModule, const char *)                                                 \
    X(void *, PyCFunction_NewEx, void *, void *, void *)                                           \
    X(void *, PyObject_CallMethod, void *, const char *, const char *, ...)                        \
    X(void *, PyBool_FromLong, long)                                                               \
    X(void, Py_DecRef, void *)                                                                     \
    X(void, PyErr_Clear, void)

typedef struct {
    const char *name;
    void *(*function)(void *self, void *arguments);
    int flags;
    const char *help;
} MethodDefinition;

enum {
    METHOD_TAKES_NO_ARGUMENTS = 4,
    DRAIN_LIMIT_MS = 2000
};

#define AS_MEMBER(Result, name, ...) Result (*name)(__VA_ARGS__);
typedef struct {
    PYTHON_FUNCTIONS(AS_MEMBER)
    const void *code_type;
    const PythonLayout *layout;
} Interpreter;

/* Written once, by the thread that sets `is_claimed`, before it sets `is_attached`. */
static Interpreter python;
static atomic_bool is_claimed, is_attached;

static struct {
    atomic_bool is_requested, is_closed;
    atomic_int readers;
} gate;

static const PythonLayout *layout_of(const char *version)
{
    char *rest = NULL;
    if (version[0] != '3' || version[1] != '.') {
        return NULL;
    }
    long minor = strtol(version + 2, &rest, 10);
    /* Structures still move during alphas and betas. */
    if (*rest != '.' || (strtol(rest + 1, &rest, 10) == 0 && (*rest == 'a' || *rest == 'b'))) {
        return NULL;
    }
    for (size_t i = 0; i < sizeof python_layouts / sizeof *python_layouts; i++) {
        if (python_layouts[i].minor_version == minor) {
            return &python_layouts[i];
        }
    }
    return NULL;
}

/* Free-threaded and reference-tracing builds have longer object headers, which moves this field.
 * A build that debugs stack references keeps indexes in its frames instead of pointers. */
static bool has_usual_layout(const Interpreter *found)
{
    return CMT_FIELD(long, found->code_type, found->layout->type_basic_size) ==
               found->layout->code_size &&
           !dlsym(RTLD_DEFAULT, "_Py_stackref_get_object");
}

/* What dlsym finds for a preloaded library, glibc never unloads. */
static bool find_interpreter(Interpreter *found)
{
    bool is_whole = (found->code_type = dlsym(RTLD_DEFAULT, "PyCode_Type")) != NULL;
#define FIND(Result, name, ...) is_whole = is_whole && (found->name = dlsym(RTLD_DEFAULT, #name));
    PYTHON_FUNCTIONS(FIND)
    found->layout = is_whole ? layout_of(found->Py_GetVersion()) : NULL;
    return found->layout && has_usual_layout(found);
}

static void forget_other_threads(void)
{
    gate.readers = 0;
}

void cmt_python_attach(void)
{
    if (is_attached) {
        return;
    }
    int saved_errno = errno;
    Interpreter found = {0};
    if (find_interpreter(&found) && !atomic_exchange(&is_claimed, true)) {
        python = found;
        is_attached = pthread_atfork(NULL, NULL, forget_other_threads) == 0;
    }
    dlerror();
    errno = saved_errno;
}

static void *close_gate(void *self, void *arguments)
{
    (void)self, (void)arguments;
    gate.is_closed = true;
    for (int waited_ms = 0; gate.readers > 0 && waited_ms < DRAIN_LIMIT_MS; waited_ms++) {
        usleep(1000);
    }
    return python.PyBool_FromLong(1);
}

/* Python runs this on its main thread, with the GIL, at the latest just before its exit handlers.
 */
static int register_exit_handler(void *unused)
{
    (void)unused;
    static MethodDefinition definition = {"cumemtrace_close_gate", close_gate,
                                          METHOD_TAKES_NO_ARGUMENTS, NULL};
    void *module = python.PyImport_ImportModule("atexit");
    void *handler = module ? python.PyCFunction_NewEx(&definition, NULL, NULL) : NULL;
    void *result = handler ? python.PyObject_CallMethod(module, "register", "O", handler) : NULL;
    if (!result) {
        python.PyErr_Clear();
        close_gate(NULL, NULL);
    }
    python.Py_DecRef(result);
    python.Py_DecRef(handler);
    python.Py_DecRef(module);
    return 0;
}

static bool is_main_thread(void)
{
    static _Thread_local enum {
        NOT_ASKED,
        MAIN,
        OTHER
    } role;
    if (role == NOT_ASKED) {
        role = gettid() == getpid() ? MAIN : OTHER;
    }
    return role == MAIN;
}

static bool request_exit_handler(void)
{
    if (gate.is_requested || atomic_exchange(&gate.is_requested, true)) {
        return true;
    }
    /* It fails when Python's queue is full; the next visit tries again. */
    gate.is_requested = python.Py_AddPendingCall(register_exit_handler, NULL) == 0;
    return gate.is_requested;
}

bool cmt_python_enter(PythonVisit *visit)
{
    if (!is_attached || !python.Py_IsInitialized()) {
        return false;
    }
    *visit = (PythonVisit){python.layout, python.code_type, python.PyGILState_GetThisThreadState()};
    if (!visit->thread_state || is_main_thread()) {
        return visit->thread_state != NULL;
    }
    if (!request_exit_handler()) {
        return false;
    }
    gate.readers++;
    if (gate.is_closed || !python.Py_IsInitialized()) {
        gate.readers--;
        return false;
    }
    return true;
}

void cmt_python_leave(void)
{
    if (!is_main_thread()) {
        gate.readers--;
    }
}
