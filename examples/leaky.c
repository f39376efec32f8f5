/* A tiled image pipeline that holds much more GPU memory than it asks for. */
#include <cuda_runtime_api.h>
#include <stdio.h>
#include <stdlib.h>

#define MIB ((size_t)1024 * 1024)
#define TILE_COUNT 1500
#define TILE_BYTES ((size_t)512 * 512 * 3)
#define PATCH_COUNT 2048
#define PATCH_BYTES (MIB / 2)

static void *weights, *settings, *tiles[TILE_COUNT], *patches[PATCH_COUNT];

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        fprintf(stderr, "leaky: %s\n", cudaGetErrorString(result));
        exit(1);
    }
}

static void load_model(void)
{
    check(cudaMalloc(&weights, 1024 * MIB));
    check(cudaMalloc(&settings, 40));
}

static void find_patches(void)
{
    for (int i = 0; i < PATCH_COUNT; i++) {
        check(cudaMalloc(&patches[i], PATCH_BYTES));
    }
}

/* One patch in four is worth keeping, and each keeps its whole block from being returned. */
static void drop_dull_patches(void)
{
    for (int i = 0; i < PATCH_COUNT; i++) {
        if (i % 4 != 0) {
            check(cudaFree(patches[i]));
        }
    }
}

/* Two tiles of 768 KiB fit in a 2 MiB block, and the last quarter is lost. */
static void load_tiles(void)
{
    for (int i = 0; i < TILE_COUNT; i++) {
        check(cudaMalloc(&tiles[i], TILE_BYTES));
    }
}

int main(void)
{
    check(cudaSetDevice(0));
    load_model();
    find_patches();
    load_tiles();
    drop_dull_patches();

    size_t free_bytes, total_bytes;
    check(cudaMemGetInfo(&free_bytes, &total_bytes));
    printf("leaky: %zu MiB of the card in use\n", (total_bytes - free_bytes) / MIB);
    return 0;
}
