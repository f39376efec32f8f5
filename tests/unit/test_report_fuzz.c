/* Damaged reports must be refused with a message, or be safe to use.
 *
 * As a test, this mutates one report from a fixed seed. For libFuzzer, build it with clang,
 * -DCMT_LIBFUZZER and -fsanitize=fuzzer,address,undefined, and start from tests/data/diff. */
#include "base/file.h"
#include "check.h"
#include "diff/print.h"
#include "report/json.h"
#include "report/query.h"

#include <sys/mman.h>
#include <unistd.h>

#define SAMPLE TEST_DATA "/diff/every-field.json"

static size_t accepted;

static const char *memory_file(void)
{
    char *path = NULL;
    CHECK(asprintf(&path, "/proc/self/fd/%d", memfd_create("report", 0)) > 0);
    return path;
}

static void review(const char *old, const char *new, GateKind kind, const char *gate)
{
    Review review = {.arguments = {old, new}, .top = 5};
    CHECK(!cmt_gate_parse(&review.arena, CMT_PUSH(&review.arena, review.gates), kind, gate));
    CHECK(!(old ? cmt_review_diff : cmt_review_check)(&review));
    FILE *out = fopen("/dev/null", "we");
    cmt_review_print_markdown(&review, out);
    cmt_review_print_json(&review, out);
    cmt_review_print_junit(&review, out);
    fclose(out);
    cmt_review_free(&review);
}

static void use(Report *report, const char *path)
{
    for (size_t i = 0; i < report->sites.count; i++) {
        CHECK(cmt_site_label(&report->arena, report, (int64_t)i));
    }
    review(SAMPLE, path, GATE_GROWTH, "used=1%");
    review(NULL, path, GATE_CEILING, "max.waste=1%");
    review(NULL, path, GATE_FINDING, "info");
    Report again = {0};
    CHECK(cmt_report_write(report, path) && !cmt_report_read(&again, path));
    cmt_report_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static const char *path;
    path = path ? path : memory_file();
    FILE *file = fopen(path, "we");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    Report report = {0};
    const char *message = cmt_report_read(&report, path);
    if (message) {
        CHECK(strstr(message, path) == message);
    } else {
        accepted++;
        use(&report, path);
    }
    cmt_report_free(&report);
    return 0;
}

#ifndef CMT_LIBFUZZER
/* Most changes swap a value, since nearly any other leaves no JSON to get past the parser. */
static char *mutate(char *text, uint64_t *seed)
{
    static const char *const values[] = {"null",
                                         "-1",
                                         "0",
                                         "1",
                                         "2",
                                         "1e999",
                                         "0.5",
                                         "true",
                                         "\"\"",
                                         "[]",
                                         "{}",
                                         "[null]",
                                         "[{}]",
                                         "9223372036854775807",
                                         "-9223372036854775808",
                                         "18446744073709551615",
                                         "\"\\ud800\"",
                                         "\"\xff`|\\u001b\"",
                                         "\"operator <(\""};
    size_t start = random_below(seed, strlen(text) + 1);
    size_t end = start + strnlen(text + start, random_below(seed, 3));
    if (random_below(seed, 8) > 0) {
        start += strcspn(text + start, ":");
        start += strspn(text + start, ": [");
        end = start + strcspn(text + start, ",]}");
    }
    char *changed = NULL;
    CHECK(asprintf(&changed, "%.*s%s%s", (int)start, text,
                   values[random_below(seed, CMT_COUNT(values))], text + end) >= 0);
    free(text);
    return changed;
}

/* The sample has every field, so this shows that none is lost in either direction. */
static void the_sample_is_written_back_unchanged(const char *sample)
{
    Report report = {0};
    size_t size = 0;
    const char *path = memory_file();
    CHECK(!cmt_report_read(&report, SAMPLE) && cmt_report_write(&report, path));
    char *written = cmt_file_read(path, SIZE_MAX, &size);
    CHECK_TEXT(written, sample);
    free(written);
    free((void *)path);
    cmt_report_free(&report);
}

int main(void)
{
    enum {
        ROUNDS = 1500
    };
    size_t size = 0;
    char *sample = cmt_file_read(SAMPLE, SIZE_MAX, &size);
    CHECK(sample);
    the_sample_is_written_back_unchanged(sample);
    uint64_t seed = 1;
    for (int round = 0; round < ROUNDS; round++) {
        char *text = mutate(strdup(sample), &seed);
        text = round % 2 ? mutate(text, &seed) : text;
        LLVMFuzzerTestOneInput((const uint8_t *)text, strlen(text));
        free(text);
    }
    CHECK(accepted > ROUNDS / 10 && accepted < ROUNDS * 9 / 10);
    free(sample);
    return 0;
}
#endif
