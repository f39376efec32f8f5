/* Advice drawn from a report's accounts; docs/findings.md explains each rule. */
#ifndef CMT_FINDINGS_H
#define CMT_FINDINGS_H

#include "report/report.h"

/* Fills `report->findings`, gravest first, from the rest of the report alone. */
void cmt_findings_add(Report *report);

#endif
