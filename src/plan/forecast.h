/* What a script would do to a card, and the two ways to print it. */
#ifndef CMT_PLAN_FORECAST_H
#define CMT_PLAN_FORECAST_H

#include "plan/profile.h"
#include "plan/script.h"
#include "view/style.h"

/* Where the script does not fit, the figures are those of a card that is large enough. */
typedef struct {
    const Profile *profile;
    const Script *script;
    int64_t free_bytes; /* before the first call */
    int64_t *deltas;    /* one for each call */

    int64_t peak_bytes;
    int64_t requested_bytes; /* at the peak; the highest, if the peak lasts */
    int64_t final_bytes;

    bool fits;
    bool complete;        /* nothing that the script lacks or leaves out could undo a fit */
    size_t first_failure; /* an index into the calls; their count if none fails */
    int64_t spare_bytes;  /* at the peak; negative by what is lacking */
    /* After the last call, or else in place of the first that fails. Unknown once SIZExN fills the
     * card. */
    int64_t largest_request_bytes;
    int64_t largest_count; /* the N of SIZExN; the figures above include those requests */

    int64_t packing_saves_bytes;    /* all in one buffer, as large as the most that is live */
    int64_t reordering_saves_bytes; /* each run of allocations made largest first */
} Forecast;

/* False if the host has no memory. The deltas live in the script's arena. */
bool cmt_forecast(Forecast *forecast, const Profile *profile, const Script *script,
                  int64_t free_bytes);

/* Shortens a long list of calls unless `all_calls`. */
void cmt_forecast_print(const Screen *screen, const Forecast *forecast, bool all_calls);
/* False if the host has no memory. */
bool cmt_forecast_print_json(FILE *out, const Forecast *forecast);

#endif
