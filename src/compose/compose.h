/* Makes a report of a replayed journal: names the frames, merges and labels the sites, and adds the
 * findings. */
#ifndef CMT_COMPOSE_H
#define CMT_COMPOSE_H

#include "compose/names.h"
#include "journal/reader.h"
#include "report/report.h"

/* Fills a zeroed `report`, which does not refer to the ledger afterwards. */
void cmt_compose(Report *report, const Replay *replay);
/* The same for one of many. The report refers to the arena of `names`. */
void cmt_compose_with(Report *report, const Replay *replay, NameCache *names);

/* The same from a file. Returns NULL, or a message that lives in the report. */
const char *cmt_compose_journal(Report *report, const char *path);

/* The rule by which a site's location is found. `kernel` is the short name of the site's, or NULL.
 */
bool cmt_is_users_frame(const Report *report, Arena *scratch, const ReportFrame *frame,
                        bool under_python, const char *kernel);

#endif
