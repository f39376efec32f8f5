/* Assertions and seeded random numbers for the unit tests. */
#ifndef CMT_CHECK_H
#define CMT_CHECK_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition)                                                                           \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #condition);              \
            abort();                                                                               \
        }                                                                                          \
    } while (0)
#define CHECK_EQUAL(got, want)                                                                     \
    check_equal((long long)(got), (long long)(want), #got, __FILE__, __LINE__)
#define CHECK_TEXT(got, want) check_text(got, want, #got, __FILE__, __LINE__)

static inline void check_equal(long long got, long long want, const char *what, const char *file,
                               int line)
{
    if (got != want) {
        fprintf(stderr, "%s:%d: %s is %lld, not %lld\n", file, line, what, got, want);
        abort();
    }
}

static inline void check_text(const char *got, const char *want, const char *what, const char *file,
                              int line)
{
    if (!got || strcmp(got, want) != 0) {
        fprintf(stderr, "%s:%d: %s is \"%s\", not \"%s\"\n", file, line, what, got ? got : "(null)",
                want);
        abort();
    }
}

static inline uint64_t random_below(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 24) % bound;
}

#endif
