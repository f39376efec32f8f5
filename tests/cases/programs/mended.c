/* Faults that only the tests of advice need, each with its mended form. */
#include "api.h"
#include "ptx.h"

#include <cumemtrace.h>
#include <stdio.h>

/* Mended, the kernel that prints is in a module of its own. */
CASE(beside_printf)
{
    BEGIN();
    CUlibrary with_printf = cmt_case_module("printf");
    CUlibrary module = cmt_case_mended() ? cmt_case_module("plain") : with_printf;
    MUST(LAUNCH(cmt_case_kernel(module, "bystander"), NULL)); /* site: beside_printf */
    MUST(cuCtxSynchronize());
    cmt_case_read("end");
}

/* The first two rounds are its warm-up. */
CASE(growing)
{
    BEGIN();
    for (int round = 1; round <= 8; round++) {
        CUdeviceptr scratch, result;
        MUST(cuMemAlloc(&scratch, 32 * MIB));
        MUST(cuMemAlloc(&result, 8 * MIB)); /* site: results */
        MUST(cuMemFree(scratch));
        if (cmt_case_mended()) {
            MUST(cuMemFree(result));
        }
        char name[32];
        snprintf(name, sizeof name, "round %d", round);
        cumemtrace_mark(name);
        if (round == 2) {
            cumemtrace_mark("warm");
            cmt_case_read("warm");
        }
    }
    cmt_case_read("end");
}
