#include "base/text.h"
#include "plan/forecast.h"
#include "plan/profile_json.h"
#include "report/json_document.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static cJSON *wraps_json(const Script *script)
{
    cJSON *list = cJSON_CreateArray();
    CMT_EACH (wrap, script->wraps) {
        cJSON *item = cmt_json_add(list, NULL, cJSON_CreateObject());
        cmt_json_add(item, "expression", cmt_json_text(wrap->expression));
        cmt_json_add(item, "int_part", cmt_json_text(wrap->int_part));
        cmt_json_add(item, "bytes", cmt_json_unsigned(wrap->bytes));
        cmt_json_add(item, "wrapped_bytes", cmt_json_unsigned(wrap->wrapped_bytes));
    }
    return list;
}

static cJSON *summary_json(const Forecast *forecast)
{
    const Script *script = forecast->script;
    bool fails = forecast->first_failure < script->calls.count;
    const struct {
        const char *name;
        int64_t value;
    } figures[] = {
        {"free_bytes", forecast->free_bytes},
        {"peak_bytes", forecast->peak_bytes},
        {"requested_bytes", forecast->requested_bytes},
        {"waste_bytes", forecast->peak_bytes - forecast->requested_bytes},
        {"context_bytes", forecast->profile->context_bytes},
        {"total_bytes", forecast->peak_bytes + forecast->profile->context_bytes},
        {"final_bytes", forecast->final_bytes},
        {"spare_bytes", forecast->spare_bytes},
        {"first_failure", fails ? (int64_t)forecast->first_failure : CMT_UNKNOWN},
        {"largest_request_bytes", forecast->largest_request_bytes},
        {"largest_count", forecast->largest_count},
        {"packing_saves_bytes", forecast->packing_saves_bytes},
        {"reordering_saves_bytes", forecast->reordering_saves_bytes},
    };
    cJSON *root = cJSON_CreateObject();
    cmt_json_add(root, "schema", cmt_json_text("cumemtrace-plan/1"));
    cmt_json_add(root, "profile", cmt_profile_json(script->arena, forecast->profile));
    cmt_json_add(root, "complete", cJSON_CreateBool(forecast->complete));
    cmt_json_add(root, "fits", cJSON_CreateBool(forecast->fits));
    for (size_t i = 0; i < CMT_COUNT(figures); i++) {
        cmt_json_add(root, figures[i].name, cmt_json_signed(figures[i].value));
    }
    cmt_json_add(root, "int_wraps", wraps_json(script));
    cJSON *notes = cmt_json_add(root, "notes", cJSON_CreateArray());
    CMT_EACH (note, script->notes) {
        cmt_json_add(notes, NULL, cmt_json_text(cmt_text_utf8(script->arena, *note)));
    }
    return root;
}

/* Millions of calls would not fit in memory as cJSON nodes, so they are printed one by one. */
static void print_calls(FILE *out, const Forecast *forecast)
{
    const Script *script = forecast->script;
    int64_t free_bytes = forecast->free_bytes;
    for (size_t i = 0; i < script->calls.count; i++) {
        const PlannedCall *call = &script->calls.items[i];
        free_bytes -= forecast->deltas[i];
        fprintf(out,
                "%s\n\t\t{\"%s\": %" PRIu32 ", \"op\": \"%s\", \"requested_bytes\": %" PRIu64
                ", \"delta_bytes\": %" PRId64 ", \"free_after_bytes\": %" PRId64 "}",
                i ? "," : "", cmt_script_place_name(script, i), call->place,
                call->is_free ? "free" : "alloc", call->bytes, forecast->deltas[i], free_bytes);
    }
}

bool cmt_forecast_print_json(FILE *out, const Forecast *forecast)
{
    cJSON *summary = summary_json(forecast);
    char *text = cJSON_Print(summary);
    cJSON_Delete(summary);
    if (!text) {
        return false;
    }
    fprintf(out, "%.*s,\n\t\"calls\":\t[", (int)(strlen(text) - strlen("\n}")), text);
    cJSON_free(text);
    print_calls(out, forecast);
    fputs("\n\t]\n}\n", out);
    return true;
}
