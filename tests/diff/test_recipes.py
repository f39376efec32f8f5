"""The recipes of docs/ci.md, checked and then run on the simulated driver."""

import os
import re
import shutil
import subprocess

import harness
import pytest
import yaml
from verdicts import trainer

PAGE = (harness.ROOT / "docs" / "ci.md").read_text()
GITHUB, GITLAB = re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)
[UPDATE_BASELINE] = re.findall(r"```sh\n(.*?)```", PAGE, re.DOTALL)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="needs actionlint")
def test_actionlint_accepts_the_workflow():
    done = subprocess.run(["actionlint", "-"], input=GITHUB, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def github_script():
    steps = yaml.safe_load(GITHUB)["jobs"]["baseline"]["steps"]
    return "\n".join(step["run"] for step in steps if "run" in step)


def gitlab_script():
    return "\n".join(yaml.safe_load(GITLAB)["gpu-memory"]["script"])


@pytest.mark.skipif(not (shutil.which("jq") and shutil.which("make")), reason="needs jq and make")
@pytest.mark.parametrize(
    ("script", "output"), [(github_script, "summary"), (gitlab_script, "memory.xml")]
)
def test_a_recipe_passes_its_baseline_and_fails_on_growth(tmp_path, script, output):
    def shell(commands, status, **env):
        env |= {
            "DRIVER": 580,
            "GITHUB_STEP_SUMMARY": "summary",
            "PATH": f"{harness.COMMAND.parent}:{os.environ['PATH']}",
        }
        harness.run(
            ["bash", "-eo", "pipefail", "-c", commands],
            tmp_path,
            preload=False,
            env=env,
            status=status,
        )

    shutil.copy(trainer("plain"), tmp_path / "app")
    shell(script(), 2)  # there is no baseline yet
    shell(UPDATE_BASELINE, 0)
    shell(f"rm -r reports\n{script()}", 0)
    shell(f"rm -r reports\n{script()}", 1, BATCH_MIB=104)
    assert "load_batch" in (tmp_path / output).read_text()
