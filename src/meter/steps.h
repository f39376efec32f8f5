/* Steps that operations share. */
#ifndef CMT_METER_STEPS_H
#define CMT_METER_STEPS_H

#include "meter/level.h"

/* For Operation.before. The first does nothing, and the second reads only under every-call. */
bool cmt_step_watch(Call *call);
bool cmt_step_enter(Call *call);
bool cmt_step_enter_and_read(Call *call);
/* A free needs no context. Without one it enters any device, and finds its own afterwards. */
bool cmt_step_enter_to_free(Call *call);

/* Records a failed call, with the account if memory ran out. False if it succeeded. */
bool cmt_step_failed(Call *call, uint64_t requested);

/* Reads the level, opens a batch and lists the call in it. False if not recording. */
bool cmt_step_open_measured(Call *call, Batch *batch, Level *level, int64_t expected_change);

/* The block query. */
typedef struct {
    uint64_t base, size;
    CUmemoryPool pool;
} Mapping;
bool cmt_step_query(uint64_t address, Mapping *mapping);

/* By where it is, not by the driver's id: that needs no query, and a pool moves its pages about. */
static inline uint64_t cmt_block_id(const Mapping *mapping)
{
    return cmt_mix(cmt_mix(0, mapping->base), mapping->size) | 1;
}

static inline uint64_t cmt_padded(const Device *device, uint64_t bytes)
{
    uint64_t step = device->alignment;
    return step & (step - 1) ? (bytes + step - 1) / step * step : (bytes + step - 1) & -step;
}

/* Where an allocation lies, found before the lock is taken. */
typedef struct {
    uint64_t address, requested, padded;
    CUmemoryPool pool;
    size_t count;
    Mapping first;
    Mapping *chunks; /* the first alone needs no memory */
} Placement;

/* For memory from a pool. `first` has been filled; with size 0, if there is no block query. */
void cmt_step_place_in_chunks(Placement *placement);
/* Records the pieces, and frees `chunks`. */
void cmt_step_record_pieces(Batch *batch, Placement *placement, uint32_t site);

/* Records a successful free of call->handle, whatever it was allocated by. */
void cmt_step_free(Call *call, bool may_shrink_pools);

bool cmt_step_is_capturing(const Call *call);

#endif
