/* Exports of the simulated driver that the real one lacks. */
#ifndef CMT_SIM_EXTRAS_H
#define CMT_SIM_EXTRAS_H

#include <cuda.h>
#include <stdint.h>

/* From this version on, cuGetProcAddress gives cuMemAlloc_v3 for cuMemAlloc. */
#define CMT_SIM_FUTURE_VERSION 99000

extern int cumemtrace_simulated_driver;

/* Takes device memory where no hook can see; negative gives it back. Call it after cuInit. */
void cmt_sim_take_memory(int device, int64_t bytes);
/* The primary context's handle, active or not. The real runtime gets it by a private table. */
CUcontext cmt_sim_primary_context(int device);
/* A made-up variant whose parameters no hook knows. */
CUresult cuMemAlloc_v3(CUdeviceptr *address, unsigned flags, size_t bytes);

#endif
