/* Reports to and from their JSON files. */
#ifndef CMT_REPORT_JSON_H
#define CMT_REPORT_JSON_H

#include "report/report.h"

/* Fills a zeroed `report`. Returns NULL, or a message that names the file and the cause.
 * Either way the caller frees the report, and the message with it. */
const char *cmt_report_read(Report *report, const char *path);

/* Writes atomically; "-" is standard output. False with errno set on failure. */
bool cmt_report_write(const Report *report, const char *path);

#endif
