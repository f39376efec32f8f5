#include "check.h"
#include "report/json.h"
#include "report/query.h"

#include <sys/mman.h>
#include <unistd.h>

#define OPENING "{\"schema\":\"cumemtrace/1\",\"complete\":true,"
#define DEVICE "{\"ordinal\":0,\"peak\":{\"kind\":\"peak\"},\"exit\":{\"kind\":\"exit\""
#define SITE "\"sites\":[{\"id\":0,\"key\":\"k-1\\\"2\",\"kind\":\"new kind\""

static char path[64];

static const char *read_bytes(Report *report, const char *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fwrite(bytes, 1, size, file) == size && fclose(file) == 0);
    cmt_report_free(report);
    return cmt_report_read(report, path);
}

static void check_refused(const char *bytes, size_t size, const char *cause)
{
    Report report = {0};
    const char *message = read_bytes(&report, bytes, size);
    CHECK(message && strstr(message, path) == message);
    CHECK_TEXT(strstr(message, cause) ? cause : message, cause);
    cmt_report_free(&report);
}
#define CHECK_REFUSED(literal, cause) check_refused(literal, sizeof(literal) - 1, cause)

static void integers_are_exact_both_ways(void)
{
    static const char text[] =
        OPENING "\"later\":[1.5,{\"7\":-2e3}],\"devices\":[]," SITE
                ",\"min_requested_bytes\":18446744059829813249,"
                "\"max_requested_bytes\":18446744073709551615,"
                "\"total_requested_bytes\":1.8446744073709552e+19,"
                "\"total_delta_bytes\":-9007199254740993}],"
                "\"findings\":[{\"rule\":\"r\",\"key\":\"k\",\"severity\":\"s\",\"data\":"
                "{\"a\":9223372036854775808,\"b\":-1,\"c\":null,\"d\":[true]}}]}";
    Report report = {0};
    CHECK(!read_bytes(&report, text, strlen(text)));
    for (int trip = 0; trip < 2; trip++) {
        const ReportSite *site = report.sites.items;
        CHECK(site->min_requested_bytes == 18446744059829813249U);
        CHECK(site->max_requested_bytes == UINT64_MAX);
        CHECK(site->total_requested_bytes == UINT64_MAX);
        CHECK_EQUAL(site->total_delta_bytes, -9007199254740993);
        const ReportDatum *data = report.findings.items->data.items;
        CHECK(data[0].is_unsigned && (uint64_t)data[0].number == UINT64_C(1) << 63);
        CHECK_EQUAL(data[1].number, -1);
        CHECK(data[2].number == CMT_UNKNOWN && !data[2].is_unsigned);
        CHECK_TEXT(data[3].text, "[true]");
        CHECK(cmt_report_write(&report, path));
        cmt_report_free(&report);
        CHECK(!cmt_report_read(&report, path));
    }
    cmt_report_free(&report);
}

static void absent_fields_are_unknown(void)
{
    static const char text[] =
        "\xef\xbb\xbf" OPENING "\r\n\"process\":{\"command\":[\"/bin/a\xff\"]},\"devices\":[" DEVICE
        ",\"sites\":[{\"site\":0,\"used_bytes\":5}]}}]," SITE "}]}\r\n";
    Report report = {0};
    CHECK(!read_bytes(&report, text, strlen(text)));
    CHECK_TEXT(report.process.program, "a\\xff");
    CHECK_TEXT(report.cupti.status, "off");
    CHECK_EQUAL(report.process.rank, CMT_UNKNOWN);
    CHECK_EQUAL(report.devices.items->max.context[ITEM_STREAMS], CMT_UNKNOWN);
    CHECK_EQUAL(report.devices.items->exit.bytes[BUCKET_MANAGED], CMT_UNKNOWN);
    CHECK_EQUAL(report.devices.items->exit.sites.items->bytes[BUCKET_MANAGED], 0);
    CHECK_TEXT(cmt_site_label(&report.arena, &report, 0), "(new kind)");
    cmt_report_free(&report);
}

static void refusals_name_the_cause(void)
{
    CHECK_REFUSED("", "empty");
    CHECK_REFUSED("\xef\xbb\xbf\r\n", "empty");
    CHECK_REFUSED("op,id,bytes\n", "not JSON");
    CHECK_REFUSED("CMTJRNL\0\1", "journal");
    CHECK_REFUSED("\xff\xfe{\0}\0", "UTF-16");
    CHECK_REFUSED("{\0}\0", "UTF-16");
    CHECK_REFUSED("[1]", "no \"schema\"");
    CHECK_REFUSED("{\"schema\":\"cumemtrace/2\"}", "newer");
    CHECK_REFUSED("{\"schema\":\"cumemtrace-diff/1\"}", "not a cumemtrace report");
    CHECK_REFUSED("{\n\"a\":1,,\"b\":2}", "invalid JSON on line 2");
    CHECK_REFUSED("{}\n{}", "invalid JSON on line 2");
    CHECK_REFUSED("{}\0{}", "invalid JSON");
    CHECK_REFUSED(OPENING "\"sites\":[]}", ".devices is missing");
    CHECK_REFUSED(OPENING "\"devices\":{}}", ".devices is not an array");
    CHECK_REFUSED(OPENING "\"devices\":[" DEVICE ",\"used_bytes\":1.5}}]}",
                  ".devices[0].exit.used_bytes is not a whole number");
    CHECK_REFUSED(OPENING "\"devices\":[]," SITE ",\"min_requested_bytes\":2e19}]}", "2^64 - 1");
    CHECK_REFUSED(OPENING "\"devices\":[]," SITE ",\"stack\":[0]}]}",
                  ".sites[0].stack[0] is index 0 into a list of 0");
    char deep[5000];
    check_refused(memset(deep, '[', sizeof deep), sizeof deep, "nested more than 1000 deep");
}

static void every_cut_is_called_truncated(void)
{
    static const char text[] = OPENING "\"gaps\":[\"a, [b}\\u00e9\\\"\"],\"x\":[null,false,-1.5e3],"
                                       "\"devices\":[" DEVICE "}}]," SITE "}]}";
    for (size_t size = 1; size < strlen(text); size++) {
        check_refused(text, size, "truncated");
    }
}

static void a_huge_file_is_refused_unread(void)
{
    Report report = {0};
    CHECK(truncate(path, 513 * CMT_MIB) == 0);
    CHECK(strstr(cmt_report_read(&report, path), "over the limit of 512 MiB"));
    cmt_report_free(&report);
}

int main(void)
{
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("report", 0));
    integers_are_exact_both_ways();
    absent_fields_are_unknown();
    refusals_name_the_cause();
    every_cut_is_called_truncated();
    a_huge_file_is_refused_unread();
    return 0;
}
