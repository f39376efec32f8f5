"""`cumemtrace plan`. The right answers were measured on an H100, or follow from its rule."""

import csv
import json

import pytest
from harness import GIB, KIB, MIB, ROOT

TRACES = ROOT / "tests" / "data" / "traces"
IDLE_FREE = 85_017_493_504 - 552_402_944


@pytest.fixture
def plan(cli):
    def run_plan(*arguments, **options):
        return json.loads(cli("plan", "--format=json", *arguments, **options).stdout)

    return run_plan


def deltas(planned):
    return [call["delta_bytes"] for call in planned["calls"]]


def words(done):
    return " ".join(done.stdout.split())


@pytest.mark.parametrize("profile", ["h100", "h200"])
@pytest.mark.parametrize("trace", ["h100-mixed.csv", "h100-small.csv"])
def test_every_delta_of_a_measured_trace(plan, trace, profile):
    with (TRACES / trace).open() as file:
        measured = [int(row["delta"]) for row in csv.DictReader(file)]
    assert deltas(plan("--profile", profile, "--calls", TRACES / trace)) == measured


@pytest.mark.parametrize(
    ("sizes", "mib"),
    [
        ("40", [2]),
        ("0 2MiB 1", [0, 2, 2]),
        ("400000x6", [2, 0, 0, 0, 0, 2]),
        ("3674688 153112 313573376 14698752", [4, 2, 300, 16]),
        ("2097153 1", [4, 2]),
    ],
)
def test_deltas_of_sizes(plan, sizes, mib):
    assert deltas(plan(*sizes.split())) == [each * MIB for each in mib]


def test_totals_and_packing(plan):
    planned = plan("768KiBx3000")
    assert planned["free_bytes"] == IDLE_FREE
    assert (planned["peak_bytes"], planned["waste_bytes"]) == (3000 * MIB, 750 * MIB)
    assert planned["total_bytes"] == 3000 * MIB + 552_402_944
    assert (planned["packing_saves_bytes"], planned["reordering_saves_bytes"]) == (750 * MIB, 0)
    assert plan("2250MiB")["peak_bytes"] == 2250 * MIB


def test_reordering_saves_what_it_says(plan):
    planned = plan("512KiBx4", "1536KiBx4")
    assert planned["peak_bytes"] == 10 * MIB
    assert planned["reordering_saves_bytes"] == 2 * MIB
    assert plan("1536KiBx4", "512KiBx4")["peak_bytes"] == 8 * MIB


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("1.5GiB", 3 * GIB // 2),
        ("200MB", 200_000_000),
        ("200 mb", 200_000_000),
        ("2,097,153", 2_097_153),
        ("2 097 153", 2_097_153),
        ("1,024", 1024),
        ("1.500GiB", 3 * GIB // 2),
        ("4.4889E+04", 44_889),
        ("0x100", 256),
        ("0x100 X 1", 256),
        ("4*0x10", 64),
        ("3 * 1KiB", 3072),
    ],
)
def test_ways_to_write_a_size(plan, text, size):
    assert [call["requested_bytes"] for call in plan(text)["calls"]] == [size]


@pytest.mark.parametrize(
    "text",
    [
        *["", "abc", "1.5", ".5", "1.5*1GiB", "1,5GiB", "1,500GiB", "1.024", "1e9", "4*", "12,34"],
        *["1x", "1x2x3", "1x1.5", "0xN", "1x10000001", "2" * 20, "1TiB*1TiB", "1024TiBx1025"],
        "1*" * 150 + "1",
    ],
)
def test_a_bad_size_is_named(cli, text):
    assert f"'{text[:200]}': " in cli("plan", "40", text, status=2).stderr


@pytest.mark.parametrize(
    ("product", "true", "wrapped"),
    [
        ("20000000*256*8", 40_960_000_000, 6_600_261_632),
        ("10000000*256*8", 20_480_000_000, 18_446_744_059_829_813_248),
        ("65536*65536", 1 << 32, 0),
        ("1000*1000*5000", 5_000_000_000, 705_032_704),
    ],
)
def test_a_product_that_int_would_wrap(plan, cli, product, true, wrapped):
    planned = plan(product)
    assert planned["calls"][0]["requested_bytes"] == true
    assert [wrap["wrapped_bytes"] for wrap in planned["int_wraps"]] == [wrapped]
    text = words(cli("plan", product))
    assert "would wrap in a 32-bit int" in text and f"{wrapped:,} B" in text


@pytest.mark.parametrize("product", ["2147483647*1", "5000000000*2", "8*1GiB", "40GiB"])
def test_a_product_that_would_not(plan, product):
    assert plan(product)["int_wraps"] == []


@pytest.mark.parametrize("size", [1, 768 * KIB, 2 * MIB, 2 * MIB + 1, 7_000_000])
def test_n_is_the_last_count_that_fits(plan, size):
    before = ["--free=40MiB", "1200KiBx2", "300KiB"]
    planned = plan(*before, f"{size}xN")
    count = planned["largest_count"]
    assert plan(*before, f"{size}x{count}")["peak_bytes"] == planned["peak_bytes"]
    assert plan(*before, f"{size}x{count + 1}", status=1)["first_failure"] == 3 + count


def test_n_on_a_whole_card(plan, cli):
    blocks = plan("2MiBxN")["largest_count"]
    assert plan("1xN")["largest_count"] == blocks * 4096
    assert plan("1TiBxN", status=1)["largest_count"] == 0
    assert "only one" in cli("plan", "1xN", "2xN", status=2).stderr


def test_the_largest_request_is_the_last_that_fits(plan):
    """On the card, 40,276 MiB of 40,278.19 free could be had."""
    free = f"--free={40_278 * MIB + 192 * KIB}"
    assert plan(free, "0")["largest_request_bytes"] == 40_276 * MIB
    assert plan(free, "40276MiB")["spare_bytes"] == 0
    assert plan(free, 40_276 * MIB + 1, status=1)["spare_bytes"] == -2 * MIB
    assert plan(free, "40274MiB", "1MiB")["largest_request_bytes"] == MIB


def test_a_plan_that_does_not_fit_still_gives_its_peak(plan, cli):
    planned = plan("50GiBx2", "40", status=1)
    assert (planned["fits"], planned["first_failure"]) == (False, 1)
    assert planned["peak_bytes"] == 100 * GIB + 2 * MIB
    assert "call 2 (argument 1) fails" in words(cli("plan", "50GiBx2", "40", status=1))
    assert plan("--profile=H200", "50GiBx2", "40")["fits"]


CLEAN = "op,id,bytes\nalloc,a,1500000\nalloc,b,3000000\nfree,a,\nalloc,a,40\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r").rstrip(),
        "sep=;\n" + CLEAN.replace(",", ";").replace("1500000", "1.500.000").replace("40", "40,00"),
        "My calls,,\n,,\n" + CLEAN.upper().replace("\n", "\n\n").replace(",", " , "),
        CLEAN.replace(",", "\t").replace("3000000", "3\u00a0000\u00a0000"),
        'Bytes,Note,ID,Op\n"1,500,000","two\nlines, ""quoted""",a,alloc\n3 MB,,b,cudaMalloc\n'
        ',,"a",cudaFree\n40.0,,a,Alloc\n',
    ],
)
def test_a_csv_as_spreadsheets_save_it(plan, tmp_path, text):
    (tmp_path / "calls.csv").write_bytes(text.encode())
    planned = plan("--calls=calls.csv")
    assert deltas(planned) == [2 * MIB, 4 * MIB, -2 * MIB, 2 * MIB]
    sizes = [call["requested_bytes"] for call in planned["calls"]]
    assert sizes == [1_500_000, 3_000_000, 1_500_000, 40]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("alloc,c,lots", "row 7: bytes 'lots': not a size"),
        ("alloc,c,", "row 7: bytes '': not a size"),
        ("alloc,c,-1", "row 7: bytes '-1': a size cannot be negative"),
        ("alloc,c,3.14E+08", "row 7: bytes '3.14E+08': exponent form"),
        ("alloc,c,1.000", "row 7: bytes '1.000': its mark may stand for"),
        ("alloc,c,1,000", "row 7: it has more cells than the header"),
        ("free,z,", "row 7: unknown id 'z'"),
        ("free,b,\nfree,b,", "row 8: double free of id 'b': row 7"),
        ("alloc,b,1", "row 7: id 'b' is still live from row 3"),
        ("alloc,,1", "row 7: the id is empty"),
        ("resize,b,1", "row 7: op 'resize'"),
        ('alloc,"c,1', "row 7: a quote is never closed"),
    ],
)
def test_a_bad_row_is_named(cli, row, cause):
    done = cli("plan", "--calls=-", stdin=f"{CLEAN}\n{row}\n", status=2)
    assert cause in done.stderr and done.stdout == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no header row"),
        (b"op,id,bytes\n", "no call"),
        (b"op,id,size\nalloc,1,2\n", "no header row"),
        (b"op,id,bytes,bytes\n", "twice"),
        (CLEAN.encode("utf-16"), "save it as CSV in UTF-8"),
        (b'{"schema": "cumem', "JSON"),
    ],
)
def test_a_bad_file_is_named(cli, tmp_path, content, cause):
    (tmp_path / "calls.csv").write_bytes(content)
    message = cli("plan", "--calls=calls.csv", status=2).stderr
    assert "calls.csv" in message and cause in message


def test_sizes_follow_a_file(plan):
    assert deltas(plan("--calls=-", "1MiBx2", stdin=CLEAN))[4:] == [0, 2 * MIB]
