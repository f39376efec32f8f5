/* A report in other tools' formats; docs/export.md describes each. */
#ifndef CMT_EXPORT_EXPORT_H
#define CMT_EXPORT_EXPORT_H

#include "report/report.h"

#include <stdio.h>

/* What can be measured of a site. The buckets come first, under their own numbers. */
enum {
    MEASURE_USED = BUCKET_COUNT,
    MEASURE_WASTE,
    MEASURE_LIVE_COUNT,
    MEASURE_COUNT,
};

typedef enum {
    CSV_SITES,
    CSV_ACCOUNTS,
    CSV_TIMELINE,
    CSV_CALLS,
    CSV_FINDINGS,
    CSV_TABLE_COUNT,
} CsvTable;

typedef struct {
    const ReportDevice *device;
    const ReportSnapshot *moment; /* NULL if this device lacks the moment */
} ExportScope;

typedef struct {
    Arena *arena;
    const Report *report;
    const char *moment; /* its name */
    int64_t ordinal;    /* CMT_UNKNOWN for every device */
    int measure;
    CsvTable table;
    CMT_LIST(ExportScope) scopes; /* the chosen devices */
    TextList remarks;             /* for the user: what the format could not hold */
} ExportJob;

/* Fills `scopes`. Returns NULL, or a message: the device or the moment is not in the report. */
const char *cmt_export_choose(ExportJob *job);

/* Whether what happened on `ordinal` is wanted. What belongs to no device always is. */
static inline bool cmt_export_has_device(const ExportJob *job, int64_t ordinal)
{
    return job->ordinal == CMT_UNKNOWN || ordinal == CMT_UNKNOWN || ordinal == job->ordinal;
}

/* Each writes one whole file. Write errors stay in `out` for the caller to find. */
void cmt_export_html(ExportJob *job, FILE *out);
void cmt_export_perfetto(ExportJob *job, FILE *out);
void cmt_export_pprof(ExportJob *job, FILE *out);
void cmt_export_folded(ExportJob *job, FILE *out);
void cmt_export_csv(ExportJob *job, FILE *out);

const char *cmt_measure_name(int measure);
int64_t cmt_measure_of(const ReportHolding *holding, int measure);

/* The program's name, followed by "(simulated)" and "(incomplete)" where they apply. */
const char *cmt_export_title(const ExportJob *job);

/* The innermost frame of a site's stack: "cudaMalloc", "cuLaunchKernel (module)",
 * "(unattributed)". Not yet escaped. */
const char *cmt_export_call_label(const ExportJob *job, const ReportSite *site);

/* The lines with which `show` says how far the report can be trusted, such as "Simulated: ...".
 * With a scope, those about its device and moment follow. Printable. */
TextList cmt_export_caveats(const ExportJob *job, const ExportScope *scope);

/* For a format that lists calls: remarks on those that the report did not keep. */
void cmt_export_remark_on_calls(ExportJob *job);

#endif
