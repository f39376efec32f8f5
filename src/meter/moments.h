/* Moments at which the accounts are brought up to date for somebody to look at.
 * For callers outside the library: hold no lock. */
#ifndef CMT_METER_MOMENTS_H
#define CMT_METER_MOMENTS_H

#include "meter/device.h"

void cmt_moments_settle_all(void);
/* Takes a named snapshot of each device. False if none is in use. */
bool cmt_moments_mark(const char *name);
/* False if the device is not in use. */
bool cmt_moments_read(int ordinal, Account *account, int64_t *total);

#endif
