/* CUPTI, when CUMEMTRACE_CUPTI asks for it: managed memory's migrations by site, and an audit of
 * the hooks. While it is off, nothing here loads or calls it. */
#ifndef CMT_CUPTI_H
#define CMT_CUPTI_H

#include "ledger/ledger.h"

/* Once, after cuInit and before the first context. Hold no lock. */
void cmt_cupti_start(void);

/* The time on CUPTI's clock, or 0 unless migrations are being counted. Hold no lock. */
uint64_t cmt_cupti_time(void);
/* Tells of a managed allocation that the ledger holds, made at a `time` from the function above.
 * Needs the recorder's lock. */
void cmt_cupti_note_managed(const Ledger *ledger, uint64_t address, uint64_t time);

/* Takes in the records that CUPTI still holds, and stores the audit's figures. The driver must be
 * up. Hold no lock. */
void cmt_cupti_flush(bool for_report);

#endif
