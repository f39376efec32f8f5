/* Readings of a device, and what to make of them.
 *
 * A reading is a level, not a change: it counts only if no other call was in progress. What it
 * shows beyond the ledger is split by NVML's figure for this process into ours and the rest. Ours
 * goes to the device's Claim, or to `unattributed`; the rest to managed memory or other processes.
 */
#ifndef CMT_METER_LEVEL_H
#define CMT_METER_LEVEL_H

#include "meter/call.h"
#include "meter/pools.h"

/* NVML's list, as it concerns this process. */
typedef struct {
    bool has_own;
    int64_t own, neighbours_hold;
    size_t neighbour_count;
} Listing;

typedef struct {
    bool is_valid;
    uint64_t activity;
    int64_t in_use; /* by every process */
    bool has_list;
    bool is_steady;  /* in_use was the same before and after the list was read */
    Listing listing; /* zeros without the list */
    NeighboursEvent neighbours;
    PoolReadings pools;
} Level;

/* `expected_change` is what the call is known to have moved but has not yet recorded: where that
 * explains the reading, NVML's slow list is not needed. Hold no lock. */
void cmt_level_read(Level *level, Device *device, int64_t expected_change);
/* The same, from a reading that the program has just made itself. */
void cmt_level_adopt(Level *level, const Call *call, int64_t free_bytes);
/* Reads all that can be read, whatever other calls are in progress. */
void cmt_level_read_whole(Level *level, Device *device);

Listing cmt_level_listing(const NvmlProcesses *list, uint32_t own_pid);

/* The rest need the lock. */

/* Our bytes that the level shows and the ledger lacks; false if the level does not count. */
bool cmt_level_excess(const Batch *batch, const Level *level, int64_t *excess);
/* The same from NVML's figure for this process. */
int64_t cmt_level_listed_excess(const Device *device, const Balance *balance, int64_t listed);
/* Gives the next excess to `claim`, unless an overlapping call has claimed it for another account.
 */
void cmt_level_claim(Device *device, Claim claim);
/* Brings the ledger in line with the level. Sets the call's source if the whole change is its own,
 * and returns whether the level counted and showed nothing unexplained. */
bool cmt_level_settle(Batch *batch, const Level *level);
/* Gives all that is in use and not ours to other processes. */
void cmt_level_restart(Batch *batch, const Level *level);

/* Reads and settles, in a batch of its own. Hold no lock. */
void cmt_level_read_before(Call *call);

#endif
