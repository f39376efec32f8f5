/* Every call of two random traces from an H100 gives the same delta, block and offset. */
#include "common.h"

#define CALLS 4000

typedef struct {
    long id, bytes, delta, block, block_bytes, offset;
} Row;

static void *pointers[CALLS];

static void replay_allocation(const Row *row)
{
    COSTS(cudaMalloc(&pointers[row->id], row->bytes), row->delta);
    void *pointer = pointers[row->id];
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MEMORY_BLOCK_ID), row->block);
    CHECK_EQUAL(attribute_of(pointer, CU_POINTER_ATTRIBUTE_MAPPING_SIZE), row->block_bytes);
    CHECK_EQUAL((uintptr_t)pointer - attribute_of(pointer, CU_POINTER_ATTRIBUTE_MAPPING_BASE_ADDR),
                row->offset);
}

static void replay(const char *path)
{
    FILE *file = fopen(path, "r");
    char line[200];
    CHECK(file && fgets(line, sizeof line, file));
    int calls = 0;
    for (; fgets(line, sizeof line, file); calls++) {
        Row row = {0};
        long *fields[] = {&row.id,    &row.bytes,       &row.delta,
                          &row.block, &row.block_bytes, &row.offset};
        char *rest = line;
        const char *operation = strsep(&rest, ",");
        for (size_t i = 0; rest && i < sizeof fields / sizeof *fields; i++) {
            *fields[i] = strtol(strsep(&rest, ","), NULL, 10);
        }
        CHECK(row.id >= 0 && row.id < CALLS);
        if (strcmp(operation, "alloc") == 0) {
            replay_allocation(&row);
        } else {
            COSTS(cudaFree(pointers[row.id]), row.delta);
        }
    }
    CHECK_EQUAL(calls, CALLS);
    fclose(file);
}

static void small(void)
{
    replay(TEST_DATA "/traces/h100-small.csv");
}

static void mixed(void)
{
    replay(TEST_DATA "/traces/h100-mixed.csv");
}

int main(void)
{
    run_case(small);
    run_case(mixed);
}
