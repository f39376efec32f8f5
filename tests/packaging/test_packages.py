"""Each way to install, tried outside the checkout as a new user would, on the simulated driver."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import harness
import pytest
from cases.machine import BLOCK
from harness import ROOT

CONSUMER = Path(__file__).parent / "consumer"
SOURCES = "CMakeLists.txt LICENSE README.md docs include packaging profiles python schema src"
MARKS = (CONSUMER / "marks.c").read_text()
ALLOCATING_LINE = MARKS[: MARKS.index("allocate(&pointer")].count("\n") + 1


def sh(folder, *argv, driver=harness.REAL, **env):
    return harness.run(argv, folder, driver, preload=False, env=env, timeout=900).stdout


def toolkit():
    """The one that the main build found, which may be in no usual place."""
    cache = (harness.BUILD / "CMakeCache.txt").read_text()
    return Path(re.search(r"^CUDAToolkit_BIN_DIR:\w+=(.*)", cache, re.M)[1]).parent


def files_under(prefix):
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def url(home):
    """A repository of the sources as they are now, committed or not."""
    origin = home / "origin"
    sh(origin, "cp", "-a", *(ROOT / name for name in [*SOURCES.split(), ".gitignore"]), ".")
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Sources"]):
        sh(origin, *git, *step)
    return origin.as_uri()


@pytest.fixture(scope="module")
def prefixes(home, url):
    """Where each way put the product. The clone is gone by then, so nothing can lean on it."""
    clone = home / "clone"
    sh(home, "git", "clone", url, clone)
    sh(clone, "cmake", "-B", "build", "-DBUILD_TESTING=OFF", f"-DCUDAToolkit_ROOT={toolkit()}")
    sh(clone, "cmake", "--build", "build", "--parallel", os.cpu_count())
    sh(clone, "cmake", "--install", "build", "--prefix", home / "local")
    sh(clone, "cpack", "--config", "build/CPackConfig.cmake")
    (deb,) = clone.glob("build/packages/*.deb")
    (archive,) = clone.glob("build/packages/*.tar.gz")
    shutil.copy(deb, home / "cumemtrace.deb")
    sh(home, "dpkg-deb", "--extract", deb, "root")
    sh(home / "opt", "tar", "-xf", archive)
    shutil.rmtree(clone)
    (unpacked,) = (home / "opt").iterdir()
    return {"clone": home / "local", "deb": home / "root/usr", "archive": unpacked}


@pytest.fixture(params=["clone", "deb", "archive"])
def prefix(request, prefixes):
    return prefixes[request.param]


def compile_with_pkg_config(folder, prefix, name, package):
    path = prefix / "lib/pkgconfig"
    flags = sh(folder, "pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=path)
    sh(folder, "cc", "-g", CONSUMER / f"{name}.c", "-o", name, *shlex.split(flags))
    return folder / name


def check_profile(path):
    report = harness.load_report(path, simulated=True)
    (mark,) = report["devices"][0]["snapshots"]
    assert (mark["name"], mark["requested_bytes"]) == ("ready", 40)
    assert mark["granularity_bytes"] == BLOCK - 40
    (site,) = (site for site in report["sites"] if site["kind"] == "device")
    assert report["frames"][site["location"]]["line"] == ALLOCATING_LINE


def test_it_profiles_a_program(prefix, tmp_path):
    program = compile_with_pkg_config(tmp_path, prefix, "marks", "cumemtrace")
    assert sh(tmp_path, program, driver=harness.SIMULATED) == "0\n"

    (tmp_path / "link").symlink_to(prefix / "bin/cumemtrace")
    run = ["./link", "run", "-o", "run.json", "--", program]
    assert sh(tmp_path, *run, driver=harness.SIMULATED) == "1\n"
    check_profile(tmp_path / "run.json")

    # By its bare name, as from /usr/lib.
    libraries = f"{prefix / 'lib'}:{harness.SIMULATED.variables()['LD_LIBRARY_PATH']}"
    preload = {"LD_PRELOAD": "libcumemtrace.so", "LD_LIBRARY_PATH": libraries}
    assert sh(tmp_path, program, driver=harness.SIMULATED, **preload) == "1\n"
    check_profile(*tmp_path.glob("cumemtrace.marks.*.json"))


def test_a_pkg_config_consumer_plans(prefix, tmp_path):
    program = compile_with_pkg_config(tmp_path, prefix, "plans", "cumemtrace-plan")
    assert sh(tmp_path, program, LD_LIBRARY_PATH=prefix / "lib") == f"{BLOCK}\n"


def test_a_cmake_consumer(prefix, tmp_path):
    sh(tmp_path, "cmake", CONSUMER, f"-DCMAKE_PREFIX_PATH={prefix}", "-DCMAKE_BUILD_TYPE=Debug")
    sh(tmp_path, "cmake", "--build", ".")
    assert sh(tmp_path, "./plans") == f"{BLOCK}\n"
    sh(tmp_path, "ctest", "--output-on-failure", driver=harness.SIMULATED)
    check_profile(tmp_path / "report.json")


def test_only_the_product_is_installed(prefixes, tmp_path):
    files = files_under(prefixes["clone"])
    assert files == files_under(prefixes["deb"]) == files_under(prefixes["archive"])
    assert {name for name in files if not name.startswith(("share/", "lib/cmake/"))} == {
        "bin/cumemtrace",
        "include/cumemtrace.h",
        "include/cumemtrace_plan.h",
        "lib/libcumemtrace.so",
        "lib/libcumemtrace_plan.so",
        "lib/libcumemtrace_plan.so.0",
        "lib/pkgconfig/cumemtrace.pc",
        "lib/pkgconfig/cumemtrace-plan.pc",
    }
    assert {"share/man/man1/cumemtrace.1", "share/cumemtrace/report-1.schema.json"} <= files

    # The build with the tests and the simulated driver in it installs no more.
    sh(tmp_path, "cmake", "--install", harness.BUILD, "--prefix", tmp_path)
    assert {name for name in files_under(tmp_path) - files if "lib/cmake/" not in name} == set()


def test_the_deb_names_what_it_needs(prefixes, home):
    def field(name):
        text = sh(home, "dpkg-deb", "--field", "cumemtrace.deb", name)
        return {each.split()[0] for each in text.split(",")}

    assert {"libc6", "libcjson1"} <= field("Depends")
    assert field("Depends") <= {"libc6", "libcjson1", "libgcc-s1", "libstdc++6"}
    assert field("Recommends") == {"binutils", "libunwind8"}


READ = """\
import importlib.metadata, importlib.resources, json, cumemtrace
print(json.dumps({
    "file": cumemtrace.__file__,
    "typed": importlib.resources.files("cumemtrace").joinpath("py.typed").is_file(),
    "version": importlib.metadata.version("cumemtrace"),
    "requires": importlib.metadata.requires("cumemtrace"),
    "lines": list(cumemtrace.load(".").sites.query("kind == 'device'")["location"]),
}))
"""


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_reader_installs_and_opens_a_result(source, url, prefixes, tmp_path):
    # The test's own environment has the dependencies, so nothing is downloaded.
    pip = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
    offline = ["--no-index", "--no-deps", "--no-build-isolation"]
    requirement = f"git+{url}#subdirectory=python"
    if source == "wheel":
        sh(tmp_path, *pip, "wheel", *offline, ROOT / "python")
        (requirement,) = tmp_path.glob("cumemtrace-*-py3-none-any.whl")
    sh(tmp_path, *pip, "install", *offline, "--target", "installed", requirement)

    command = prefixes["deb"] / "bin/cumemtrace"
    program = compile_with_pkg_config(tmp_path, prefixes["deb"], "marks", "cumemtrace")
    sh(tmp_path, command, "run", "--", program, driver=harness.SIMULATED)
    installed = {"PYTHONPATH": tmp_path / "installed"}
    seen = json.loads(sh(tmp_path, sys.executable, "-c", READ, **installed))
    assert seen["lines"] == [f"marks.c:{ALLOCATING_LINE}"]
    assert seen["file"].startswith(str(tmp_path)) and seen["typed"]
    assert sh(tmp_path, command, "--version") == f"cumemtrace {seen['version']}\n"
    needs = {re.match(r"\w+", requirement)[0] for requirement in seen["requires"]}
    assert needs == {"matplotlib", "pandas", "pyarrow"}
    markers = sh(tmp_path, sys.executable, "-m", "pytest", "--markers", **installed)
    assert "limit_gpu_memory" in markers
