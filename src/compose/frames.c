/* Recorded stacks as named frames. */
#include "compose/internal.h"

#include <stdlib.h>

#define EVAL_FUNCTION "_PyEval_EvalFrameDefault"

static size_t frame_count(const StackNote *stack)
{
    return stack ? (stack->head.size - sizeof *stack) / sizeof(StackFrame) : 0;
}

static const StackNote *stack_by_id(const Composer *composer, uint64_t id)
{
    return id > 0 && id <= composer->stacks.count ? composer->stacks.items[id - 1] : NULL;
}

static CodeModule *module_by_id(const Composer *composer, uint32_t id)
{
    return id > 0 && id <= composer->modules.count ? &composer->modules.items[id - 1] : NULL;
}

static int by_offset(const void *left, const void *right)
{
    uint64_t one = ((const CodeAddress *)left)->offset;
    uint64_t other = ((const CodeAddress *)right)->offset;
    return (one > other) - (one < other);
}

static bool is_eval(const CodeAddress *address)
{
    const char *function = address->places.items[address->places.count - 1].function;
    return function && strcmp(function, EVAL_FUNCTION) == 0;
}

static void resolve_module(NameCache *names, CodeModule *module)
{
    CodeAddress *addresses = module->addresses.items;
    qsort(addresses, module->addresses.count, sizeof *addresses, by_offset);
    size_t count = 1;
    for (size_t i = 1; i < module->addresses.count; i++) {
        if (addresses[i].offset != addresses[count - 1].offset) {
            addresses[count++] = addresses[i];
        }
    }
    module->addresses.count = count;
    cmt_names_resolve(names, module->path, module->build_id, addresses, count);
    CMT_EACH (address, module->addresses) {
        module->is_interpreter |= is_eval(address);
    }
}

void cmt_frames_resolve(Composer *composer, NameCache *names)
{
    CMT_EACH (stack, composer->stacks) {
        for (size_t i = 0; i < frame_count(*stack) && !(*stack)->native; i++) {
            const NativeFrame *frame = &(*stack)->frames[i].native;
            CodeModule *module = module_by_id(composer, frame->module);
            if (module) {
                CMT_PUSH(composer->arena, module->addresses)->offset = frame->offset;
            }
        }
    }
    CMT_EACH (module, composer->modules) {
        if (module->addresses.count > 0) {
            resolve_module(names, module);
        }
    }
}

typedef struct {
    Composer *composer;
    Arena *scratch;
    FrameList frames;
    const StackNote *script;
    size_t next_script;
} Joiner;

/* The Python frames that one call of the interpreter's loop runs, or all that are left. */
static void add_script_frames(Joiner *joiner, bool all)
{
    for (bool more = true; more && joiner->next_script < frame_count(joiner->script);) {
        const ScriptFrame *frame = &joiner->script->frames[joiner->next_script++].script;
        *CMT_PUSH(joiner->scratch, joiner->frames) = (ReportFrame){
            .function = cmt_note_text(joiner->composer, frame->function),
            .file = cmt_note_text(joiner->composer, frame->file),
            .line = frame->line ? frame->line : CMT_UNKNOWN,
            .language = "python",
            .module = CMT_UNKNOWN,
            .offset = CMT_UNKNOWN,
        };
        more = all || !frame->is_entry;
    }
}

static void add_native_frame(Joiner *joiner, const NativeFrame *frame)
{
    const CodeModule *module = module_by_id(joiner->composer, frame->module);
    const CodeAddress *address =
        module ? bsearch(&(CodeAddress){.offset = frame->offset}, module->addresses.items,
                         module->addresses.count, sizeof *address, by_offset)
               : NULL;
    if (!address) {
        return;
    }
    if (joiner->script && module->is_interpreter) {
        if (is_eval(address)) {
            add_script_frames(joiner, false);
        }
        return;
    }
    CMT_EACH (place, address->places) {
        *CMT_PUSH(joiner->scratch, joiner->frames) = (ReportFrame){
            .function = place->function,
            .file = place->file,
            .line = place->line ? place->line : CMT_UNKNOWN,
            .language = "native",
            .module = frame->module - 1,
            .offset = (int64_t)(frame->offset & INT64_MAX),
        };
    }
}

/* Every stack ends in the C library's start of a process or thread, which says nothing. */
static size_t without_start_up(const Composer *composer, const StackNote *stack)
{
    size_t count = frame_count(stack);
    for (size_t outer = count; outer > 1 && outer + 4 > frame_count(stack); outer--) {
        const CodeModule *module = module_by_id(composer, stack->frames[outer - 1].native.module);
        if (module && strstr(module->path, "/libc.so")) {
            count = outer - 1;
        } else if (outer < frame_count(stack)) {
            break;
        }
    }
    return count;
}

FrameList cmt_frames_of(Composer *composer, Arena *scratch, uint32_t stack)
{
    Joiner joiner = {.composer = composer, .scratch = scratch};
    const StackNote *native = stack_by_id(composer, stack);
    if (native && native->native) {
        joiner.script = native;
        native = stack_by_id(composer, native->native);
    }
    size_t count = native && !native->native ? without_start_up(composer, native) : 0;
    for (size_t i = 0; i < count; i++) {
        add_native_frame(&joiner, &native->frames[i].native);
    }
    add_script_frames(&joiner, true);
    return joiner.frames;
}

static uint64_t text_hash(const char *text)
{
    return text ? cmt_hash(text, strlen(text)) : 0;
}

int64_t cmt_frame_index(Composer *composer, const ReportFrame *frame)
{
    /* An unrolled loop has one line at many addresses. */
    const uint64_t key[] = {text_hash(frame->function), text_hash(frame->file),
                            (uint64_t)frame->line, (uint64_t)frame->module,
                            frame->line == CMT_UNKNOWN ? (uint64_t)frame->offset : 0};
    Report *report = composer->report;
    int64_t next = (int64_t)report->frames.count;
    int64_t index = cmt_index_for(composer, &composer->known_frames, key, sizeof key, next);
    if (index == next) {
        *CMT_PUSH(composer->arena, report->frames) = *frame;
    }
    return index;
}
