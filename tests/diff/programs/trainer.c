/* Holds weights, and a batch of as many MiB as $BATCH_MIB says. With $ODD_RANK, only the rank of
 * that number takes the batch. */
#include <cuda_runtime_api.h>
#include <stdlib.h>
#include <string.h>

#define MIB ((size_t)1 << 20)

static __attribute__((noinline)) int load_weights(void)
{
    void *weights = NULL;
    void *biases = NULL;
    int failed = cudaMalloc(&weights, 32 * MIB) != cudaSuccess;
    failed |= cudaMalloc(&biases, 4000) != cudaSuccess;
    return failed;
}

static __attribute__((noinline)) int load_batch(size_t bytes)
{
    void *batch = NULL;
    return cudaMalloc(&batch, bytes) != cudaSuccess; /* the batch's line */
}

int main(void)
{
    const char *size = getenv("BATCH_MIB");
    const char *odd_rank = getenv("ODD_RANK");
    const char *rank = getenv("RANK") ? getenv("RANK") : getenv("OMPI_COMM_WORLD_RANK");
    int takes_batch = size && (!odd_rank || (rank && strcmp(rank, odd_rank) == 0));
    return load_weights() || load_batch((takes_batch ? strtoul(size, NULL, 10) : 4) * MIB);
}
