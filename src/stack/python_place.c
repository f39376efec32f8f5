/* A frame's file, function and line. CPython's own functions for these need the GIL. */
#include "stack/python.h"

#include "stack/python_runtime.h"

#include <stdio.h>
#include <string.h>

static uint32_t character_at(PythonText text, size_t index)
{
    uint32_t character = 0;
    memcpy(&character, text.data + index * text.width, text.width);
    return character;
}

static size_t encode(uint32_t character, char bytes[static 5])
{
    if (character < 0x80) {
        bytes[0] = (char)character;
        return 1;
    }
    /* Python keeps the bytes of a file name that are not UTF-8 as lone surrogates. */
    if (character >= 0xd800 && character <= 0xdfff) {
        return (size_t)snprintf(bytes, 5, "\\x%02x", character & 0xff);
    }
    size_t size = character < 0x800 ? 2 : character < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, character >>= 6) {
        bytes[i] = (char)(0x80 | (character & 0x3f));
    }
    bytes[0] = (char)(0xf00 >> size | character);
    return size;
}

static void copy_as_utf8(PythonText text, char *out, size_t room)
{
    size_t used = 0;
    for (size_t i = 0; i < text.length; i++) {
        char bytes[5];
        size_t size = encode(character_at(text, i), bytes);
        if (used + size >= room) {
            break;
        }
        memcpy(out + used, bytes, size);
        used += size;
    }
    out[used] = '\0';
}

/* 3.10: pairs of bytes, the length of a run of bytecode and its change of line. */
static int64_t line_from_pairs(PythonText table, int64_t line, uint32_t instruction)
{
    const int no_line = -128;
    uint64_t end = 0;
    for (size_t at = 0; at + 1 < table.length; at += 2) {
        int change = table.data[at + 1] - (table.data[at + 1] < 128 ? 0 : 256);
        line += change == no_line ? 0 : change;
        end += table.data[at];
        if (end > 2 * (uint64_t)instruction) {
            return change == no_line ? 0 : line;
        }
    }
    return 0;
}

/* Six bits a byte, lowest first, while bit 6 is set. The lowest bit of the whole is the sign. */
static int64_t signed_varint(PythonText table, size_t at)
{
    int64_t value = 0;
    for (int shift = 0; at < table.length && shift < 36; at++, shift += 6) {
        value |= (int64_t)(table.data[at] & 63) << shift;
        if (!(table.data[at] & 64)) {
            break;
        }
    }
    return value & 1 ? -(value >> 1) : value >> 1;
}

/* From 3.11: an entry starts with the only kind of byte that has its top bit set, which holds a
 * form in four bits and a count of instructions, less one, in three. */
static int64_t line_from_locations(PythonText table, int64_t line, uint32_t instruction)
{
    enum {
        FORM_ONE_LINE = 10, /* to 12: the change of line is the form less this */
        FORM_NO_COLUMNS = 13,
        FORM_LONG = 14,
        FORM_NO_LINE = 15
    };
    uint64_t end = 0;
    for (size_t at = 0; at < table.length; at++) {
        if (!(table.data[at] & 128)) {
            continue;
        }
        int form = (table.data[at] >> 3) & 15;
        if (form == FORM_NO_COLUMNS || form == FORM_LONG) {
            line += signed_varint(table, at + 1);
        } else if (form >= FORM_ONE_LINE && form != FORM_NO_LINE) {
            line += form - FORM_ONE_LINE;
        }
        end += (table.data[at] & 7) + 1;
        if (end > instruction) {
            return form == FORM_NO_LINE ? 0 : line;
        }
    }
    return 0;
}

static uint32_t line_of(const PythonLayout *layout, const PythonFrame *frame)
{
    PythonText table = cmt_python_line_table(layout, frame->code);
    int first = CMT_FIELD(int, frame->code, layout->code_first_line);
    int64_t line = layout->minor_version == 10
                       ? line_from_pairs(table, first, frame->instruction)
                       : line_from_locations(table, first, frame->instruction);
    return line > 0 ? (uint32_t)line : 0;
}

void cmt_python_describe(const PythonFrame *frame, PythonPlace *place)
{
    PythonVisit visit;
    if (!cmt_python_enter(&visit)) {
        *place = (PythonPlace){.file = "<interpreter exit>", .function = "<unknown>"};
        return;
    }
    const PythonLayout *layout = visit.layout;
    copy_as_utf8(cmt_python_code_text(layout, frame->code, layout->code_file), place->file,
                 sizeof place->file);
    copy_as_utf8(cmt_python_code_text(layout, frame->code, layout->code_name), place->function,
                 sizeof place->function);
    place->line = line_of(layout, frame);
    cmt_python_leave();
}
