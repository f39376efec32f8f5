#include "board/board.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    atomic_uint pid; /* 0 before it is filled in, and once its process is found dead. */
    atomic_uint card_mask;
    struct {
        _Atomic int64_t used, charged, contexts;
    } cards[MAX_CARDS];
} Slot;

typedef struct {
    atomic_uint slot_count; /* Slots are never reused. */
    Slot slots[MAX_PROCESSES];
} Board;

static Board private_board;
static Board *board = &private_board;
static Slot *_Atomic mine;
static char path[PATH_MAX];
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void check(bool ok, const char *what)
{
    if (!ok) {
        fprintf(stderr, "simulated driver: CUSIM_STATE: %s: %m\n", what);
        abort();
    }
}

static void open_board(void)
{
    const char *name = getenv("CUSIM_STATE");
    if (!name || !*name) {
        return;
    }
    int file = open(name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    check(file >= 0 && ftruncate(file, sizeof(Board)) == 0 && realpath(name, path), name);
    board = mmap(NULL, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    check(board != MAP_FAILED, name);
    close(file);
}

static struct flock lock_of(const Slot *slot)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = slot - board->slots, .l_len = 1};
}

/* A process lives while its byte of the file is locked. A mapping keeps the lock, not a
 * descriptor: so it outlasts a program that closes them all, is not inherited, and ends at exec. */
static void hold_for_life(const Slot *slot)
{
    struct flock lock = lock_of(slot);
    int file = open(path, O_RDWR | O_CLOEXEC);
    check(file >= 0 && fcntl(file, F_OFD_SETLK, &lock) == 0, path);
    void *keeper = mmap(NULL, 1, PROT_READ, MAP_SHARED, file, 0);
    check(keeper != MAP_FAILED && madvise(keeper, 1, MADV_DONTFORK) == 0, path);
    close(file);
}

static bool is_alive(Slot *slot)
{
    if (!slot->pid || slot == mine) {
        return slot->pid;
    }
    struct flock lock = lock_of(slot);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file >= 0) {
        if (fcntl(file, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK) {
            slot->pid = 0;
        }
        close(file);
    }
    return slot->pid;
}

void cmt_board_join(unsigned card_mask)
{
    pthread_once(&once, open_board);
    unsigned index = board->slot_count++;
    check(index < MAX_PROCESSES, "too many processes");
    Slot *slot = &board->slots[index];
    if (*path) {
        hold_for_life(slot);
    }
    mine = slot;
    slot->card_mask = card_mask;
    slot->pid = (unsigned)getpid();
}

void cmt_board_add(int card, int64_t used, int64_t charged, int contexts)
{
    Slot *slot = mine;
    slot->cards[card].used += used;
    slot->cards[card].charged += charged;
    slot->cards[card].contexts += contexts;
}

int64_t cmt_board_used(int card)
{
    pthread_once(&once, open_board);
    int64_t used = 0;
    bool initialised = false;
    for (Slot *slot = board->slots; slot < board->slots + board->slot_count; slot++) {
        if ((slot->card_mask >> card & 1) && is_alive(slot)) {
            used += slot->cards[card].used;
            initialised = true;
        }
    }
    for (const Resident *resident = cmt_card()->residents; resident->pid; resident++) {
        used += resident->bytes;
    }
    return used + (initialised ? cmt_card()->init_bytes : 0);
}

int64_t cmt_board_free(int card)
{
    /* Two processes can pass the check for room at once. */
    int64_t left = cmt_card()->physical - cmt_card()->reserved - cmt_board_used(card);
    return left > 0 ? left : 0;
}

size_t cmt_board_holders(int card, Holder *holders)
{
    pthread_once(&once, open_board);
    size_t count = 0;
    for (Slot *slot = board->slots; slot < board->slots + board->slot_count; slot++) {
        unsigned pid = slot->pid;
        if (slot->cards[card].contexts && is_alive(slot)) {
            holders[count++] = (Holder){pid, slot->cards[card].charged};
        }
    }
    return count;
}
