"""Files as they arrive, and text that must stay text on the way out."""

import json
import shutil
import subprocess
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from reports import MIB, context, finding, site
from verdicts import result_of

GATE = ("--fail-above", "peak.used=0")
HOSTILE = "<img/src=x>|a\\|b``*c*&amp;@me[d](e)]]>\x1b[2J\x9b\n#\uffff"
SPELLED = "<img/src=x>|a\\|b``*c*&amp;@me[d](e)]]>\\x1b[2J\\xc2\\x9b\\x0a#"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"schema":"cumemtrace/1","devices":[{"ordi', "truncated"),
        (b'{"traceEvents":[]}', "not a cumemtrace report"),
        (b'{"schema":"cumemtrace/2"}', "newer"),
        (b"CMTJRNL\0\1\0", "journal"),
        ("{}".encode("utf-16"), "UTF-16"),
        (None, "No such file"),
    ],
)
def test_bad_input_names_the_file_and_the_cause(cli, save, tmp_path, content, cause):
    good = save("good.json")
    if content is not None:
        (tmp_path / "bad.json").write_bytes(content)
    for command in (["diff", good, "bad.json"], ["diff", "bad.json", good], ["check", "bad.json"]):
        done = cli(*command, status=2)
        assert done.stderr.startswith("cumemtrace: bad.json: ") and cause in done.stderr
        assert done.stdout == ""


def through_jq(text):
    if not shutil.which("jq"):
        pytest.skip("needs jq")
    return subprocess.run(
        ["jq", "-S", "."], input=text, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize(
    "rewrite",
    [
        through_jq,
        lambda text: "\ufeff" + text,
        lambda text: json.dumps(json.loads(text), indent=1).replace("\n", "\r\n"),
    ],
    ids=["jq", "bom", "crlf"],
)
def test_a_rewritten_report_gives_the_same_result(cli, save, edit, tmp_path, rewrite):
    save("old/r.json", context())
    with edit(save("new/r.json", context(), site("caf\xe9", requested=3 * MIB))) as report:
        report["sites"][0]["max_requested_bytes"] = 2**64 - 1
    want = result_of(cli, "diff", "old", "new", *GATE, status=1)
    path = tmp_path / "new/r.json"
    path.write_bytes(rewrite(path.read_text()).encode())
    assert result_of(cli, "diff", "old", "new", *GATE, status=1) == want


def test_a_report_may_come_through_a_pipe(cli, save, tmp_path):
    piped = (tmp_path / save("new.json", context())).read_text()
    cli("diff", save("old.json"), "/dev/stdin", *GATE, stdin=piped, status=1)


@pytest.fixture
def hostile(cli, save):
    """Gives a diff in one format, with the text in a site, a variable, a finding and a card."""
    old = save("old.json")
    new = save(
        "new.json",
        site("f", file=HOSTILE.replace("/", ""), api=HOSTILE, requested=MIB),
        card=HOSTILE,
        variables={HOSTILE: HOSTILE},
        findings=[finding("growth", message=HOSTILE)],
    )
    return lambda name: (
        cli("diff", old, new, *GATE, "--format", name, status=1, env={"COLUMNS": 300}).stdout
    )


def test_text_cannot_drive_the_terminal(hostile):
    text = hostile("text")
    assert SPELLED in text and "\x1b" not in text and "\x9b" not in text


def test_json_keeps_the_text(hostile):
    assert json.loads(hostile("json"))["comparisons"][0]["sites"][0]["api"] == HOSTILE


def test_junit_keeps_the_text(hostile):
    assert SPELLED in ElementTree.fromstring(hostile("junit")).find(".//failure").text


class Rendered(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)

    def handle_data(self, data):
        self.texts.append((self.lasttag, data))


@pytest.mark.skipif(not shutil.which("cmark-gfm"), reason="needs cmark-gfm, GitHub's renderer")
def test_markdown_keeps_the_text(hostile):
    command = ["cmark-gfm", "--unsafe", "-e", "table", "-e", "autolink", "-e", "strikethrough"]
    html = subprocess.run(
        command, input=hostile("markdown"), capture_output=True, text=True, check=True
    ).stdout
    page = Rendered(html)
    assert page.tags == {
        "h3",
        "h4",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
        "code",
        "strong",
        "ul",
        "li",
    }
    mentions = [(tag, text) for tag, text in page.texts if "@me" in text]
    assert len(mentions) == 7  # the card twice, name, value, call, file and finding
    assert all(tag == "code" and SPELLED[6:] in text for tag, text in mentions)


def test_markdown_of_a_large_change_fits_a_comment(cli, save):
    sites = [site("n" * 2000 + str(n), requested=MIB) for n in range(100)]
    assert (
        len(
            cli(
                "diff",
                save("old.json"),
                save("new.json", *sites),
                *GATE,
                "--format",
                "markdown",
                status=1,
            ).stdout
        )
        < 65536
    )


def test_a_path_that_is_not_utf8_leaves_the_output_valid(cli, save):
    name = save("caf\udce9.json", context())
    assert result_of(cli, "check", name)["new"]["path"] == "caf\\xe9.json"
    assert (
        "caf\\xe9"
        in ElementTree.fromstring(cli("check", name, "--format", "junit").stdout)
        .find(".//system-out")
        .text
    )


def test_junit_has_a_case_for_each_gate(cli, save):
    gates = ["--max=peak.used=1GiB", "--max=exit.used=1MiB", "--max=oom.used=1"]
    done = cli("check", save("r.json", context()), *gates, "--format", "junit", status=1)
    suite = ElementTree.fromstring(done.stdout).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [
        (case.get("name"), [child.tag for child in case]) for case in suite.iter("testcase")
    ] == [
        ("--max peak.used=1GiB", []),
        ("--max exit.used=1MiB", ["failure"]),
        ("--max oom.used=1", ["error"]),
    ]
