/* Who holds how much of each card. It is a library of its own because the driver and NVML must
 * see the same figures; with CUSIM_STATE they lie in a file that processes share.
 * It takes no lock, so neither a fork nor a kill can leave it stuck. */
#ifndef CMT_SIM_BOARD_H
#define CMT_SIM_BOARD_H

#include "board/card.h"

#include <stddef.h>

#define MAX_PROCESSES 4096 /* Over the life of one state file. */

typedef struct {
    unsigned pid;
    int64_t bytes;
} Holder;

/* Enters this process, at cuInit, on the cards whose bits are set. */
void cmt_board_join(unsigned card_mask);
/* Moves this process's figures: the card's use, NVML's per-process part of it, and contexts. */
void cmt_board_add(int card, int64_t used, int64_t charged, int contexts);
int64_t cmt_board_used(int card);
int64_t cmt_board_free(int card);
/* The living processes with a context on the card. `holders` has room for MAX_PROCESSES. */
size_t cmt_board_holders(int card, Holder *holders);

#endif
