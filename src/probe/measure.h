/* The experiments. Each fills in its part of the profile, leaves the card as it found it, and on
 * failure sets the card's fault. They run in this order. */
#ifndef CMT_PROBE_MEASURE_H
#define CMT_PROBE_MEASURE_H

#include "probe/card.h"

/* Alignment, block size and the rounding of large requests. */
void cmt_measure_geometry(Card *card, Profile *profile);
/* Unknown on a card without pools. */
void cmt_measure_pool(Card *card, Profile *profile);
void cmt_measure_stack(Card *card, Profile *profile);
/* Makes random calls, and counts those whose cost the model foretold. */
void cmt_check_model(Card *card, Profile *profile);
/* Briefly fills the card. */
void cmt_measure_largest(Card *card, Profile *profile);

#endif
