/* Prints what 40 bytes would take on an H100. */
#include <cumemtrace_plan.h>
#include <stdio.h>

int main(void)
{
    cumemtrace_plan *plan = cumemtrace_plan_open("h100", CUMEMTRACE_PLAN_IDLE_CARD, NULL, 0);
    int64_t delta = 0;
    if (!plan || cumemtrace_plan_alloc(plan, 40, NULL, &delta) != CUMEMTRACE_PLAN_OK) {
        return 1;
    }
    printf("%lld\n", (long long)delta);
    cumemtrace_plan_close(plan);
    return 0;
}
