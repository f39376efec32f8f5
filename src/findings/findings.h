/* Advice drawn from a report's accounts; docs/findings.md explains each rule. */
#ifndef CMT_FINDINGS_H
#define CMT_FINDINGS_H

#include "report/report.h"

/* Fills `report->findings`, gravest first, from the rest of the report alone. */
void cmt_findings_add(Report *report);

/* The name of rule number `index`; NULL past the last. */
const char *cmt_rule_name(size_t index);

/* 2 for "error", 1 for "warning", 0 for anything else. */
int cmt_severity_rank(const char *severity);

#endif
