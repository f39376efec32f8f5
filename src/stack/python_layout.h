/* Where one minor version of CPython keeps what we read, and how to read it. */
#ifndef CMT_STACK_PYTHON_LAYOUT_H
#define CMT_STACK_PYTHON_LAYOUT_H

#include <stddef.h>
#include <stdint.h>

/* Offsets in bytes, unless the name says otherwise. What a version lacks is 0. */
typedef struct {
    int minor_version;

    int thread_cframe; /* where there is one, `thread_frame` is an offset into it */
    int thread_frame;

    int frame_previous, frame_code;
    int frame_instruction; /* an index in 3.10, then a pointer into the code object */
    int frame_is_entry;    /* 3.11; later versions put a shim frame under each entry */
    int frame_owner;
    int owner_generator, owner_last_real; /* values of the owner; higher ones are shims */

    int code_size; /* from 3.11 the instructions start there */
    int code_file, code_name, code_first_line, code_line_table, code_first_traceable;

    int object_type, type_basic_size;
    int bytes_size, bytes_data;
    int text_length, text_state, text_kind_shift, text_compact_shift, text_ascii_shift;
    int text_ascii_data, text_compact_data, text_data_pointer;
} PythonLayout;

#define CMT_FIELD(Type, object, offset) (*(Type const *)((const char *)(object) + (offset)))

/* The contents of a str or bytes object. */
typedef struct {
    const uint8_t *data;
    size_t length;
    size_t width; /* bytes for each character: 1, 2 or 4 */
} PythonText;

static inline PythonText cmt_python_text(const PythonLayout *layout, const void *object)
{
    uint32_t state = CMT_FIELD(uint32_t, object, layout->text_state);
    PythonText text = {.length = CMT_FIELD(size_t, object, layout->text_length),
                       .width = (state >> layout->text_kind_shift) & 7};
    if (!((state >> layout->text_compact_shift) & 1)) {
        text.data = CMT_FIELD(const uint8_t *, object, layout->text_data_pointer);
    } else if ((state >> layout->text_ascii_shift) & 1) {
        text.data = (const uint8_t *)object + layout->text_ascii_data;
    } else {
        text.data = (const uint8_t *)object + layout->text_compact_data;
    }
    return text.data ? text : (PythonText){0};
}

static inline PythonText cmt_python_code_text(const PythonLayout *layout, const void *code,
                                              int offset)
{
    return cmt_python_text(layout, CMT_FIELD(const void *, code, offset));
}

static inline PythonText cmt_python_line_table(const PythonLayout *layout, const void *code)
{
    const uint8_t *bytes = CMT_FIELD(const uint8_t *, code, layout->code_line_table);
    return (PythonText){bytes + layout->bytes_data, CMT_FIELD(size_t, bytes, layout->bytes_size),
                        1};
}

#endif
