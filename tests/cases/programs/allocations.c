/* Plain allocations, in every kind of build. */
#include "api.h"

static Pointer pointer;

CASE(context_only)
{
    cmt_case_select(0);
    cmt_case_read("end");
}

CASE(one_small)
{
    BEGIN();
    MUST(MALLOC(&pointer, 40)); /* site: small */
    cmt_case_read("end");
}

CASE(six_in_two_blocks)
{
    BEGIN();
    for (int i = 0; i < 6; i++) {
        MUST(MALLOC(&pointer, 400000)); /* site: six */
    }
    cmt_case_read("end");
}

CASE(four_sizes)
{
    BEGIN();
    MUST(MALLOC(&pointer, 3674688));   /* site: first */
    MUST(MALLOC(&pointer, 153112));    /* site: second */
    MUST(MALLOC(&pointer, 313573376)); /* site: third */
    MUST(MALLOC(&pointer, 14698752));  /* site: fourth */
    cmt_case_read("end");
}

static void allocate_tiles(void)
{
    if (cmt_case_mended()) {
        MUST(MALLOC(&pointer, 3000 * 768 * KIB));
        return;
    }
    for (int i = 0; i < 3000; i++) {
        MUST(MALLOC(&pointer, 768 * KIB)); /* site: tiles */
    }
}

CASE(many_tiles)
{
    BEGIN();
    allocate_tiles();
    cmt_case_read("end");
}

CASE(one_byte_over)
{
    BEGIN();
    for (int i = 0; i < 500; i++) {
        MUST(MALLOC(&pointer, 2 * MIB + 1)); /* site: over */
    }
    cmt_case_read("end");
}

/* Mended, the buffers that stay are allocated together. */
CASE(holes)
{
    enum {
        COUNT = 4096
    };
    static Pointer buffers[COUNT];
    BEGIN();
    for (int i = 0; i < COUNT; i++) {
        MUST(MALLOC(&buffers[i], 512 * KIB)); /* site: buffers */
    }
    for (int i = 0; i < COUNT; i++) {
        bool stays = cmt_case_mended() ? i < COUNT / 4 : i % 4 == 0;
        if (!stays) {
            MUST(FREE(buffers[i])); /* site: free_buffers */
        }
    }
    cmt_case_read("end");
}

/* What `rows * 256 * sizeof(double)` comes to when `rows * 256` wraps in an int. */
static size_t matrix_bytes(int rows)
{
    return (size_t)(int)((unsigned)rows * 256) * sizeof(double);
}

CASE(negative_size)
{
    BEGIN();
    cmt_case_fact("negative", MALLOC(&pointer, matrix_bytes(10000000))); /* site: negative */
    cmt_case_fact("largest", MALLOC(&pointer, SIZE_MAX));                /* site: largest */
    cmt_case_read("end");
}

CASE(wrapped_size)
{
    BEGIN();
    MUST(MALLOC(&pointer, matrix_bytes(20000000))); /* site: wrapped */
    cmt_case_read("end");
}

/* It is short by less than the tiles waste. */
CASE(too_large)
{
    BEGIN();
    allocate_tiles();
    size_t asked = cmt_case_read("before") + 100 * MIB;
    cmt_case_fact("asked", asked);
    cmt_case_fact("result", MALLOC(&pointer, asked)); /* site: too_large */
    MUST(MALLOC(&pointer, 4 * MIB));
    cmt_case_read("end");
}

/* The request is the same when mended, and leaves room for the tiles only if they are packed. */
CASE(crowded_out)
{
    BEGIN();
    size_t asked = cmt_case_read("empty") - 2900 * MIB;
    allocate_tiles();
    cmt_case_read("before");
    cmt_case_fact("asked", asked);
    cmt_case_fact("result", MALLOC(&pointer, asked)); /* site: crowded_out */
    cmt_case_read("end");
}

CASE(most_of_a_laptop)
{
    BEGIN();
    cmt_case_fact("result", MALLOC(&pointer, 210 * MIB)); /* site: most */
    cmt_case_read("end");
}

CASE(small_managed)
{
    BEGIN();
    int records_a_buffer = cmt_case_mended() ? 96 : 1;
    for (int i = 0; i < 96; i += records_a_buffer) {
        MUST(MALLOC_MANAGED(&pointer, records_a_buffer * 254)); /* site: records */
    }
    cmt_case_read("end");
}

CASE(tidy)
{
    BEGIN();
    MUST(MALLOC(&pointer, 256 * MIB));
    cmt_case_read("held");
    MUST(FREE(pointer));
    cmt_case_read("end");
}

CASE(reset)
{
    BEGIN();
    MUST(MALLOC(&pointer, 64 * MIB));
    MUST(MALLOC(&pointer, 40));
    cmt_case_read("before");
    MUST(RESET());
    cmt_case_select(0);
    cmt_case_read("fresh");
    MUST(MALLOC(&pointer, 3 * MIB)); /* site: after_reset */
    cmt_case_read("end");
}

CASE(two_devices)
{
    Pointer spare;
    cmt_case_select(0);
    MUST(MALLOC(&pointer, 40)); /* site: on_first */
    MUST(MALLOC(&spare, 8 * MIB));
    cmt_case_select(1);
    MUST(MALLOC(&pointer, 3 * MIB)); /* site: on_second */
    MUST(FREE(spare));
    cmt_case_read("second");
    cmt_case_select(0);
    cmt_case_read("first");
}
