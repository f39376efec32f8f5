/* The public planning library, through its header alone. */
#include "../unit/check.h"

#include <cumemtrace_plan.h>

#define MIB (UINT64_C(1) << 20)

static void test_errors(void)
{
    char error[200] = "";
    CHECK(!cumemtrace_plan_open("no such card", 0, error, sizeof error));
    CHECK(strstr(error, "no such card"));
    CHECK(!cumemtrace_plan_open(NULL, 0, NULL, sizeof error));
    cumemtrace_plan_close(NULL);

    cumemtrace_plan *plan = cumemtrace_plan_open("h100", CUMEMTRACE_PLAN_IDLE_CARD, NULL, 0);
    uint64_t first = 0;
    uint64_t second = 0;
    int64_t delta = 0;
    CHECK_EQUAL(cumemtrace_plan_free_bytes(plan), 85017493504 - 552402944);
    CHECK_EQUAL(cumemtrace_plan_alloc(plan, UINT64_MAX, NULL, NULL), CUMEMTRACE_PLAN_DOES_NOT_FIT);
    CHECK_EQUAL(cumemtrace_plan_largest_count(plan, UINT64_MAX), 0);
    CHECK_EQUAL(cumemtrace_plan_free(plan, 0, NULL), CUMEMTRACE_PLAN_OK);
    CHECK_EQUAL(cumemtrace_plan_free(plan, 77, NULL), CUMEMTRACE_PLAN_UNKNOWN_ID);
    CHECK_EQUAL(cumemtrace_plan_alloc(plan, 40, &first, &delta), CUMEMTRACE_PLAN_OK);
    CHECK_EQUAL(delta, 2 * MIB);
    CHECK_EQUAL(cumemtrace_plan_free(plan, first, &delta), CUMEMTRACE_PLAN_OK);
    CHECK_EQUAL(-delta, 2 * MIB);
    CHECK_EQUAL(cumemtrace_plan_alloc(plan, 40, &second, NULL), CUMEMTRACE_PLAN_OK);
    CHECK_EQUAL(cumemtrace_plan_free(plan, first, NULL), CUMEMTRACE_PLAN_UNKNOWN_ID);
    cumemtrace_plan_close(plan);
}

enum {
    MOST_LIVE = 4096
};

/* Makes requests until one fails, and returns their count. */
static size_t fill(cumemtrace_plan *plan, uint64_t bytes, uint64_t *ids)
{
    size_t count = 0;
    while (cumemtrace_plan_alloc(plan, bytes, &ids[count], NULL) == CUMEMTRACE_PLAN_OK) {
        count++;
    }
    return count;
}

/* On a small card that is often full, each answer is what trying it shows. */
static void test_answers_agree_with_calls(uint64_t seed)
{
    const uint64_t start = 20 * MIB + random_below(&seed, 20 * MIB);
    cumemtrace_plan *plan = cumemtrace_plan_open("h100", start, NULL, 0);
    static uint64_t ids[MOST_LIVE];
    size_t live = 0;
    for (int round = 0; round < 200; round++) {
        uint64_t largest = cumemtrace_plan_largest_request(plan);
        CHECK_EQUAL(cumemtrace_plan_alloc(plan, largest + 1, NULL, NULL),
                    CUMEMTRACE_PLAN_DOES_NOT_FIT);
        CHECK_EQUAL(cumemtrace_plan_alloc(plan, largest, &ids[live], NULL), CUMEMTRACE_PLAN_OK);
        CHECK_EQUAL(cumemtrace_plan_free(plan, ids[live], NULL), CUMEMTRACE_PLAN_OK);

        uint64_t bytes = 20000 + random_below(&seed, UINT64_C(1) << (14 + random_below(&seed, 9)));
        uint64_t count = cumemtrace_plan_largest_count(plan, bytes);
        CHECK_EQUAL(fill(plan, bytes, ids + live), count);
        live += count;
        for (size_t kept = random_below(&seed, live + 1); live > kept;) {
            size_t index = random_below(&seed, live);
            CHECK_EQUAL(cumemtrace_plan_free(plan, ids[index], NULL), CUMEMTRACE_PLAN_OK);
            ids[index] = ids[--live];
        }
    }
    while (live > 0) {
        CHECK_EQUAL(cumemtrace_plan_free(plan, ids[--live], NULL), CUMEMTRACE_PLAN_OK);
    }
    CHECK_EQUAL(cumemtrace_plan_free_bytes(plan), start);
    cumemtrace_plan_close(plan);
}

int main(void)
{
    test_errors();
    for (uint64_t seed = 1; seed <= 20; seed++) {
        test_answers_agree_with_calls(seed);
    }
    return 0;
}
