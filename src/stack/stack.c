#include "stack/stack.h"

#include "base/hot.h"
#include "session/recorder.h"
#include "stack/modules.h"
#include "stack/python.h"
#include "stack/shortcut.h"
#include "stack/unwind.h"

#include <stdlib.h>

enum {
    MOST_PYTHON_FRAMES = 128,
    /* Recursion can make stacks without end. Past this many, a new one keeps only its innermost
     * frames, and past twice as many, none. */
    MOST_WHOLE_STACKS = 8192,
    SHORT_STACK = 16,
    WALKS_PER_SHORTCUT = 8,
};

/* A stack by a hash of how it looks in this process now. Under the recorder's lock. */
typedef struct {
    UT_hash_handle hh;
    uint64_t hash;
    Stack stack;
    uint32_t walks;
} KnownStack;
static KnownStack *known_stacks;
static _Atomic uint32_t stack_count;

typedef struct {
    Event head;
    uint64_t native;
    StackFrame frames[MOST_NATIVE_FRAMES];
} StackBuffer;
_Static_assert((int)MOST_PYTHON_FRAMES <= (int)MOST_NATIVE_FRAMES, "both kinds share StackBuffer");

void cmt_stack_prepare(void)
{
    cmt_unwind_prepare();
    cmt_python_attach();
}

static size_t frames_to_keep(size_t count)
{
    return stack_count < MOST_WHOLE_STACKS || count < SHORT_STACK ? count : SHORT_STACK;
}

/* Returns how often it has been looked for; 0 if it is new. */
static uint32_t find_known(uint64_t hash, Stack *stack)
{
    KnownStack *known = NULL;
    uint32_t walks = 0;
    if (cmt_recorder_lock()) {
        HASH_FIND(hh, known_stacks, &hash, sizeof hash, known);
        if (known) {
            *stack = known->stack;
            walks = ++known->walks;
        }
        cmt_recorder_unlock();
    }
    return walks;
}

/* Needs the lock. */
static Stack add_known(uint64_t hash, StackBuffer *note, size_t count, Stack stack)
{
    note->head = (Event){NOTE_STACK, 0, sizeof(StackNote) + count * sizeof(StackFrame)};
    stack.id = cmt_record_once(&note->head);
    stack_count = stack.id > stack_count ? stack.id : stack_count;
    KnownStack *known = NULL;
    HASH_FIND(hh, known_stacks, &hash, sizeof hash, known);
    /* This is only a cache, so it may fail or be full. */
    if (!known && HASH_COUNT(known_stacks) < 4 * MOST_WHOLE_STACKS &&
        (known = malloc(sizeof *known))) {
        *known = (KnownStack){.hash = hash, .stack = stack};
        HASH_ADD(hh, known_stacks, hash, sizeof hash, known);
        if (!CMT_WAS_ADDED(known)) {
            free(known);
        }
    }
    return stack;
}

/* These two are not inlined, so that their buffers are never on the stack together. */
CMT_APART static Stack walk_native(Caller caller)
{
    const void *addresses[MOST_NATIVE_FRAMES];
    size_t count = cmt_unwind(caller, addresses);
    uint64_t hash = cmt_hash(addresses, count * sizeof *addresses);
    Stack stack = {0};
    uint32_t walks = find_known(hash, &stack);
    if (walks > 0) {
        if (walks % WALKS_PER_SHORTCUT == 0) {
            cmt_shortcut_add(caller, addresses, count, stack);
        }
        return stack;
    }
    StackBuffer note = {0};
    count = frames_to_keep(count);
    stack.from_pytorch = cmt_modules_locate(addresses, count, note.frames);
    if (stack_count < 2 * MOST_WHOLE_STACKS && cmt_recorder_lock()) {
        stack = add_known(hash, &note, count, stack);
        cmt_recorder_unlock();
    }
    return stack;
}

CMT_APART static Stack join_python(Stack native)
{
    PythonFrame frames[MOST_PYTHON_FRAMES];
    uint64_t hash = 0;
    size_t count = cmt_python_frames(frames, MOST_PYTHON_FRAMES, &hash);
    if (count == 0) {
        return native;
    }
    Stack stack = native;
    hash = cmt_mix(hash, native.id);
    if (find_known(hash, &stack) > 0 || stack_count >= 2 * MOST_WHOLE_STACKS ||
        !cmt_recorder_lock()) {
        return stack;
    }
    StackBuffer note = {.native = native.id};
    count = frames_to_keep(count);
    for (size_t i = 0; i < count; i++) {
        PythonPlace place;
        cmt_python_describe(&frames[i], &place);
        uint32_t file = cmt_record_text(place.file);
        note.frames[i].script =
            (ScriptFrame){file, cmt_record_text(place.function), place.line, frames[i].is_entry};
    }
    stack = add_known(hash, &note, count, native);
    cmt_recorder_unlock();
    return stack;
}

Stack cmt_stack_capture(Caller caller)
{
    Stack stack;
    if (!cmt_shortcut_find(caller, &stack)) {
        stack = walk_native(caller);
    }
    return stack.id ? join_python(stack) : stack;
}

void cmt_stack_notice_unloads(void)
{
    if (!cmt_is_recording() || !cmt_modules_any_gone() || !cmt_recorder_lock()) {
        return;
    }
    cmt_unwind_distrust_libunwind();
    cmt_shortcut_forget_all();
    KnownStack *known = known_stacks;
    HASH_CLEAR(hh, known_stacks);
    while (known) {
        KnownStack *next = known->hh.next;
        free(known);
        known = next;
    }
    cmt_recorder_unlock();
}
