/* One test case for each gate, so that names stay the same from run to run. */
#include "base/text.h"
#include "diff/print.h"

#include <error.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE_WIDTH = 200
};

/* `text` is printable, but for newlines. */
static void print_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        /* U+FFFE and U+FFFF are valid UTF-8, but not XML. */
        if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0) {
            fprintf(out, "\\xef\\xbf\\x%02x", (unsigned char)text[2]);
            text += 2;
        } else {
            const char *entity = *text == '<'   ? "&lt;"
                                 : *text == '>' ? "&gt;"
                                 : *text == '&' ? "&amp;"
                                 : *text == '"' ? "&quot;"
                                                : NULL;
            fwrite(entity ? entity : text, 1, entity ? strlen(entity) : 1, out);
        }
    }
}

static void print_attribute(FILE *out, Arena *arena, const char *name, const char *value)
{
    fprintf(out, " %s=\"", name);
    print_escaped(out, cmt_text_printable(arena, value));
    fputc('"', out);
}

/* The text of one gate's cases, or without a gate of the whole review. */
static void print_page(FILE *out, Arena *arena, const Review *review, const Gate *gate)
{
    char *text = NULL;
    size_t size = 0;
    Page page = {
        .screen = {.out = open_memstream(&text, &size), .arena = arena, .width = PAGE_WIDTH}};
    if (!page.screen.out) {
        error(2, 0, "out of host memory");
        return;
    }
    if (gate) {
        cmt_page_gate_cases(&page, review, gate, true);
    } else {
        cmt_page_review(&page, review);
    }
    fclose(page.screen.out);
    print_escaped(out, text);
    free(text);
}

static void print_case(FILE *out, Arena *arena, const Review *review, const Gate *gate,
                       const char *suite)
{
    fprintf(out, "    <testcase classname=\"%s\"", suite);
    print_attribute(out, arena, "name", cmt_gate_option(arena, gate));
    Verdict verdict = cmt_gate_verdict(gate);
    if (verdict == VERDICT_PASSED) {
        fputs("/>\n", out);
        return;
    }
    const char *element = verdict == VERDICT_FAILED ? "failure" : "error";
    fprintf(out, ">\n      <%s type=\"%s\"", element, cmt_verdict_name(verdict));
    print_attribute(out, arena, "message", gate->gravest.items[0].message);
    fputc('>', out);
    print_page(out, arena, review, gate);
    fprintf(out, "</%s>\n    </testcase>\n", element);
}

void cmt_review_print_junit(const Review *review, FILE *out)
{
    Arena arena = {0};
    size_t counts[VERDICT_COUNT] = {0};
    CMT_EACH (gate, review->gates) {
        counts[cmt_gate_verdict(gate)]++;
    }
    const char *suite = cmt_review_is_diff(review) ? "cumemtrace.diff" : "cumemtrace.check";
    const char *totals =
        cmt_arena_printf(&arena, "name=\"%s\" tests=\"%zu\" failures=\"%zu\" errors=\"%zu\"", suite,
                         review->gates.count, counts[VERDICT_FAILED], counts[VERDICT_CANNOT_JUDGE]);
    fprintf(out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n  <testsuite %s>\n",
            totals, totals);
    CMT_EACH (gate, review->gates) {
        print_case(out, &arena, review, gate, suite);
    }
    fputs("    <system-out>", out);
    print_page(out, &arena, review, NULL);
    fputs("</system-out>\n  </testsuite>\n</testsuites>\n", out);
    cmt_arena_free(&arena);
}
