#ifndef CMT_METER_GRAPHS_H
#define CMT_METER_GRAPHS_H

#include "meter/call.h"

/* Lists a call that put an allocation into a graph, and remembers it as the site of that address.
 * Nothing is paid until the graph is launched. `call->stack` has been captured. */
void cmt_graphs_note_allocation(Call *call);

#endif
