/* The walk over a thread's frames. It runs for every recorded call, so it decodes nothing. */
#include "stack/python.h"

#include "stack/python_runtime.h"

#include <string.h>

enum {
    INSTRUCTION_BYTES = 2,
    /* Enough to tell apart most code that `exec` compiled under one name. */
    HASHED_LINE_TABLE_BYTES = 32
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    __uint128_t product = (__uint128_t)(hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static uint64_t hash_text(PythonText text, size_t limit)
{
    size_t size = text.length * text.width;
    uint64_t hash = mix(1, size << 8);
    uint64_t word = 0;
    size = size < limit ? size : limit;
    if (size < sizeof word) {
        for (size_t i = 0; i < size; i++) {
            word = word << 8 | text.data[i];
        }
        return mix(hash, word);
    }
    /* A sum with a key for each position, not a chain, so that the multiplications overlap. */
    for (size_t at = 0; at + sizeof word < size; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        hash += mix(at * UINT64_C(0xd6e8feb86659fd93), word);
    }
    memcpy(&word, text.data + size - sizeof word, sizeof word);
    return mix(hash, word);
}

static uint64_t hash_frame(const PythonLayout *layout, const PythonFrame *frame)
{
    const void *code = frame->code;
    uint64_t first_line = CMT_FIELD(uint32_t, code, layout->code_first_line);
    uint64_t hash = hash_text(cmt_python_code_text(layout, code, layout->code_file), SIZE_MAX);
    hash = mix(hash, first_line << 32 | frame->instruction);
    hash = mix(hash, hash_text(cmt_python_code_text(layout, code, layout->code_name), SIZE_MAX));
    return mix(hash, hash_text(cmt_python_line_table(layout, code), HASHED_LINE_TABLE_BYTES));
}

static const void *innermost_frame(const PythonVisit *visit)
{
    const PythonLayout *layout = visit->layout;
    const void *holder = layout->thread_cframe
                             ? CMT_FIELD(const void *, visit->thread_state, layout->thread_cframe)
                             : visit->thread_state;
    return holder ? CMT_FIELD(const void *, holder, layout->thread_frame) : NULL;
}

static bool is_shim(const PythonLayout *layout, const void *frame)
{
    return layout->frame_owner &&
           CMT_FIELD(char, frame, layout->frame_owner) > layout->owner_last_real;
}

static bool ends_native_call(const PythonLayout *layout, const void *frame)
{
    if (layout->frame_is_entry) {
        return CMT_FIELD(bool, frame, layout->frame_is_entry);
    }
    return layout->minor_version == 10 || is_shim(layout, frame);
}

/* False for what Python's own tracebacks leave out: shims, and frames still being set up. */
static bool read_frame(const PythonVisit *visit, const void *frame, PythonFrame *out)
{
    const PythonLayout *layout = visit->layout;
    if (is_shim(layout, frame)) {
        return false;
    }
    /* From 3.14 the low bit says whether the reference is counted. */
    uintptr_t code = CMT_FIELD(uintptr_t, frame, layout->frame_code) & ~(uintptr_t)1;
    if (!code || CMT_FIELD(const void *, code, layout->object_type) != visit->code_type) {
        return false;
    }
    intptr_t index = 0;
    if (layout->minor_version == 10) {
        index = CMT_FIELD(int, frame, layout->frame_instruction);
    } else {
        intptr_t first = (intptr_t)code + layout->code_size;
        index = (CMT_FIELD(intptr_t, frame, layout->frame_instruction) - first) / INSTRUCTION_BYTES;
        if (CMT_FIELD(char, frame, layout->frame_owner) != layout->owner_generator &&
            index < CMT_FIELD(int, code, layout->code_first_traceable)) {
            return false;
        }
    }
    *out = (PythonFrame){(const void *)code, index < 0 ? 0 : (uint32_t)index, false};
    return true;
}

size_t cmt_python_frames(PythonFrame *frames, size_t capacity, uint64_t *hash)
{
    *hash = 0;
    PythonVisit visit;
    if (!cmt_python_enter(&visit)) {
        return 0;
    }
    size_t count = 0;
    for (const void *frame = innermost_frame(&visit); frame;
         frame = CMT_FIELD(const void *, frame, visit.layout->frame_previous)) {
        PythonFrame found;
        if (read_frame(&visit, frame, &found)) {
            if (count == capacity) {
                break;
            }
            frames[count++] = found;
            *hash = mix(*hash, hash_frame(visit.layout, &found));
        }
        if (count && ends_native_call(visit.layout, frame)) {
            frames[count - 1].is_entry = true;
        }
    }
    cmt_python_leave();
    return count;
}
