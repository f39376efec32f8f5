/* Calls whose cost only a reading before and a reading after can tell. */
#ifndef CMT_METER_COSTS_H
#define CMT_METER_COSTS_H

#include "meter/steps.h"

/* Opens a batch for a call that succeeded. If the context's stack limit changed, what that cost is
 * recorded first, as a call of its own. `always` lists the call even if it cost nothing; whether it
 * was listed shows in batch->event.site. False if not recording. */
bool cmt_costs_open(Call *call, Batch *batch, Level *level, bool always);
/* Charges the rest of the level's excess to the call, and closes the batch. */
void cmt_costs_close(Batch *batch, const Level *level);

#endif
