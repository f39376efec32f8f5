/* What `probe` found, for a terminal. */
#ifndef CMT_PROBE_PRINT_H
#define CMT_PROBE_PRINT_H

#include "probe/census.h"
#include "view/style.h"

void cmt_probe_print(const Screen *screen, const Profile *profile, const Neighbours *neighbours);

#endif
