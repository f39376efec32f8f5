"""CUPTI on the simulated driver, with the simulated libcupti."""

import subprocess

import harness
import pytest

from cupti import scenes

TOOLKIT = scenes.BUILT / "toolkit"
LIBCUPTI = TOOLKIT / "lib64" / "libcupti.so.13"
DRIVER_PATH = harness.SIMULATED.variables()["LD_LIBRARY_PATH"]

pytestmark = pytest.mark.skipif(
    scenes.PROGRAM.exists() and not LIBCUPTI.exists(), reason="the toolkit has no CUPTI headers"
)


@pytest.fixture
def play(run):
    def play_scene(scene, env=None, **options):
        preloads = f"{harness.environment(preload=True)['LD_PRELOAD']}:{LIBCUPTI}"
        env = scenes.ON | {"LD_PRELOAD": preloads} | (env or {})
        return run([scenes.PROGRAM, scene], env=env, **options)

    return play_scene


class TestScenes(scenes.Scenes):
    pass


def test_faults_are_counted_as_cupti_defines_them(play):
    site = scenes.managed_sites(play("migrate").report)[64]
    assert (site["gpu_page_faults"], site["cpu_page_faults"]) == (3 * 32, 32)


def test_it_is_off_unless_asked_for(play):
    report = play("migrate", {"CUMEMTRACE_CUPTI": None}).report
    assert report["cupti"]["status"] == "off"
    assert set(scenes.migrations(report).values()) == {(None, None)}


def test_the_library_does_not_link_it():
    assert b"libcupti" not in subprocess.check_output(["ldd", harness.LIBRARY])


@pytest.mark.parametrize(
    "env",
    [
        {"LD_LIBRARY_PATH": f"{DRIVER_PATH}:{LIBCUPTI.parent}"},
        {"CUDA_HOME": TOOLKIT},
        {"CUDA_HOME": None, "CUDA_PATH": TOOLKIT},
    ],
    ids=["library path", "CUDA_HOME", "CUDA_PATH"],
)
def test_it_is_found(run, tmp_path, env):
    env = scenes.ON | without_the_machines_own(tmp_path) | env
    assert run([scenes.PROGRAM, "migrate"], env=env).report["cupti"]["status"] == "on"


def without_the_machines_own(folder):
    """The loader gives up on a name at a file that is no library, which hides a real one."""
    for major in (12, 13):
        (folder / f"libcupti.so.{major}").touch()
    return {"LD_LIBRARY_PATH": f"{DRIVER_PATH}:{folder}", "CUDA_HOME": folder}


def test_without_it_the_run_goes_on(run, tmp_path):
    done = run([scenes.PROGRAM, "migrate"], env=scenes.ON | without_the_machines_own(tmp_path))
    scenes.check_went_on_without(done, "absent", "found no libcupti")


def test_one_that_will_not_start_is_named(play):
    done = play("migrate", {"CUSIM_CUPTI": "broken"})
    scenes.check_went_on_without(done, "absent", "CUPTI_ERROR_NOT_INITIALIZED")


def test_without_counters_migrations_are_unknown_and_the_audit_goes_on(play):
    done = play("migrate", {"CUSIM_CUPTI": "no-counters"})
    assert "cannot count migrations" in done.stderr
    assert set(scenes.migrations(done.report).values()) == {(None, None)}
    assert scenes.audit(done.report) == [4, 0, 0]


def test_lost_records_are_owned_up_to_once(play):
    assert play("crowd", {"CUSIM_CUPTI": "drops"}).stderr.count("records were lost") == 1
