/* Reports to and from their JSON files; docs/report.md describes the format. */
#ifndef CMT_REPORT_JSON_H
#define CMT_REPORT_JSON_H

#include "report/report.h"

/* Fills a zeroed `report`. Returns NULL, or a message that names the file and the cause.
 * Either way the caller frees the report, and the message with it.
 *
 * After a success, a field that the file lacks is CMT_UNKNOWN, NULL, false or empty (0 in a
 * uint64_t, a holding, a block and a count of omissions), and these are never NULL or unknown:
 *   process    program, ended              cupti      status
 *   device     ordinal, attribution        snapshot   kind
 *   holding    every field                 allocator  name, backing
 *   site       id, key, kind               frame      language
 *   module     path                        call       source
 *   finding    rule, key, severity, message
 *   every item of a list of texts or indexes, and every name and value of a TextMap
 * Those texts may hold values that this version does not know. Sums are not checked.
 * The limits of size and nesting are those of json_document.h. */
const char *cmt_report_read(Report *report, const char *path);

/* Writes atomically; "-" is standard output. False with errno set on failure. */
bool cmt_report_write(const Report *report, const char *path);

#endif
