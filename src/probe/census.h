/* Where a card's memory is before and after the probe's own context. */
#ifndef CMT_PROBE_CENSUS_H
#define CMT_PROBE_CENSUS_H

#include "probe/card.h"
#include "report/report.h"

typedef CMT_LIST(ReportNeighbour) Neighbours;

/* Finds the device and enters it. Fills in the profile's names, totals, context and free memory,
 * and lists the other processes, largest first. Without NVML, all that is in use counts as the
 * context, and other_processes_bytes stays unknown. */
bool cmt_census(Card *card, int ordinal, Profile *profile, Neighbours *neighbours);

#endif
