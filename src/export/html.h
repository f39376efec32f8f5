/* The one-file HTML report: the page of page/, with a report's data in it. */
#ifndef CMT_EXPORT_HTML_H
#define CMT_EXPORT_HTML_H

#include "export/export.h"

#include <cjson/cJSON.h>

/* page/index.html with its styles and scripts, as the build assembled it. */
extern const char cmt_html_page[];

/* What the page's scripts read; page/report.js describes it. Its text is in the export's arena. */
cJSON *cmt_html_data(const ExportJob *job);

#endif
