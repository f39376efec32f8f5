#include "export/html.h"

#include <error.h>
#include <string.h>

/* In JSON a < stands only in strings. Without one, nothing can end the element or open a comment.
 */
static void put_in_script(const char *json, FILE *out)
{
    for (; *json; json++) {
        if (*json == '<') {
            fputs("\\u003c", out);
        } else {
            fputc(*json, out);
        }
    }
}

void cmt_export_html(ExportJob *job, FILE *out)
{
    static const char opening[] = "<script id=\"data\" type=\"application/json\">";
    const char *rest = strstr(cmt_html_page, opening) + strlen(opening);
    cJSON *data = cmt_html_data(job);
    char *json = cJSON_PrintUnformatted(data);
    if (!json) {
        error(2, 0, "out of host memory");
    }
    fwrite(cmt_html_page, 1, (size_t)(rest - cmt_html_page), out);
    put_in_script(json, out);
    fputs(rest, out);
    cJSON_free(json);
    cJSON_Delete(data);
}
