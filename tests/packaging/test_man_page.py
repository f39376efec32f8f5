"""The man page names what --help does: every command, option and variable, and no other."""

import re

import harness

PAGE = harness.BUILD / "packaging/cumemtrace.1"
OPTION = r"(?<![\w-])(--[a-z][a-z-]*|-[a-zA-Z?])(?![\w-])"


def sections():
    """The source under each heading, without escapes. A command's heading is its name."""
    source = re.sub(r"\\f[BIR]", "", PAGE.read_text()).replace("\\-", "-")
    _, *pieces = re.split(r"^\.S(?:H (.*)|S (\w+).*)$", source, flags=re.M)
    return {pieces[i] or pieces[i + 1]: pieces[i + 2] for i in range(0, len(pieces), 3)}


def terms(section):
    return " ".join(re.findall(r"^\.TP\n(?:\.[BI] )?(.*)", section, re.M))


def test_commands_and_options(cli):
    page = sections()
    commands = re.findall(r"^  ([a-z]+)  ", cli("--help").stdout, re.M)
    assert set(commands) == {name for name in page if name.islower()}
    for command in commands:
        heads = re.findall(r"^ {2,6}((?:-., )?--[a-z-]+)", cli(command, "--help").stdout, re.M)
        documented = re.findall(OPTION, terms(page[command] + page["OPTIONS"]))
        assert set(documented) == set(re.findall(OPTION, " ".join(heads))), command


def test_variables(cli):
    variable = r"CUMEMTRACE_\w+"
    documented = re.findall(variable, terms(sections()["ENVIRONMENT"]))
    assert set(documented) == set(re.findall(variable, cli("run", "--help").stdout))


def test_exit_statuses():
    header = (harness.ROOT / "src/cli/command.h").read_text()
    assert terms(sections()["EXIT STATUS"]).split() == re.findall(r"CMT_EXIT_\w+ = (\d)", header)


def test_it_is_set_without_a_warning(run):
    done = run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", PAGE], preload=False)
    assert done.stderr == ""
    assert max(map(len, done.stdout.splitlines())) <= 80
