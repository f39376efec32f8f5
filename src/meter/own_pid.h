#ifndef CMT_METER_OWN_PID_H
#define CMT_METER_OWN_PID_H

#include "meter/device.h"

/* Sets device->nvml_pid if NVML's lists from before and after the first context tell which process
 * is this one. `before` may be NULL. Needs the recorder's lock. */
void cmt_own_pid_find(Device *device, const NvmlProcesses *before, const NvmlProcesses *after);

#endif
