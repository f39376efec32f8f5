import shutil
from pathlib import Path

import harness
import pytest


@pytest.fixture(scope="session")
def python_env(tmp_path_factory):
    """For a Python program that imports cumemtrace, and `gpu` as an installed library."""
    packages = tmp_path_factory.mktemp("python") / "site-packages"
    packages.mkdir()
    shutil.copy(Path(__file__).parent / "programs/gpu.py", packages)
    return {"PYTHONPATH": f"{harness.ROOT / 'python/src'}:{packages}"}
