/* What CUPTI's records mean. They arrive on any thread, one of CUPTI's own or the program's in the
 * middle of a driver call. Hold no lock. */
#ifndef CMT_CUPTI_RECORDS_H
#define CMT_CUPTI_RECORDS_H

#include "cupti/library.h"

/* The driver call with this correlation id came through a hook. */
void cmt_records_note_hooked(uint32_t correlation);
/* A record starts with its kind. */
void cmt_records_take(const uint32_t *record);
/* Says, once, that records were lost. */
void cmt_records_note_loss(void);
/* Stores the audit's figures as facts, if they have changed. */
void cmt_records_store_audit(bool for_report);

#endif
