/* The kind of card that is simulated, as the environment chooses it. */
#ifndef CMT_SIM_CARD_H
#define CMT_SIM_CARD_H

#include <stdbool.h>
#include <stdint.h>

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)
#define MAX_CARDS 8

/* A process that is always on the card. */
typedef struct {
    unsigned pid;
    const char *name;
    int64_t bytes;
    bool graphics;
} Resident;

typedef struct {
    const char *key, *name, *kernel_driver;
    int major, multiprocessors, threads_per_multiprocessor;
    int64_t physical, reserved;
    int64_t init_bytes;      /* Once per card, while any process has called cuInit. */
    int64_t context_bytes;   /* With the default stack reserve. */
    int64_t context_charged; /* The part of that in NVML's per-process figure. */
    int64_t never_given;     /* Counted as free, yet no allocation gets it. */
    int64_t small_block, large_step;
    int64_t eager_managed_step; /* 0 where managed memory is paid as it is touched. */
    bool modern;                /* Has the block query, pools and the virtual memory API. */
    Resident residents[3];      /* Ends at pid 0. */
} Card;

/* These abort on a variable that they cannot read: a test must not run on the wrong card. */
const Card *cmt_card(void);
int cmt_card_count(void);

void cmt_card_uuid(int card, unsigned char uuid[16]);

#endif
