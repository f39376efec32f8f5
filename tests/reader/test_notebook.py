"""The example notebook runs, and its figures are those that its text and its programs give."""

import os

import harness
import nbclient
import nbformat
from cases.machine import BLOCK
from harness import KIB, MIB

NOTEBOOK = harness.ROOT / "examples/where_did_my_memory_go.ipynb"


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def test_the_notebook(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(harness.COMMAND.parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(harness.ROOT / "python/src"))
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    nbclient.execute(notebook, cwd=NOTEBOOK.parent, timeout=harness.TIMEOUT)

    shown = [output.get("data", {}) for output in outputs(notebook)]
    assert sum("image/png" in data for data in shown) == 4
    assert any("leaky.c:49" in data.get("text/html", "") for data in shown)
    printed = "".join(output.get("text", "") for output in outputs(notebook))
    assert "Warning" not in printed

    # In leaky.c, 40 B and 2,048 patches take 513 blocks. Of 1,500 tiles, two fit in the last of
    # those, and the rest take 749 more.
    held = 1024 * MIB + (513 + 749) * BLOCK
    assert f"planned:  {held:,} B" in printed
    assert f"measured: {held:,} B" in printed
    tiles = -(-1500 * 768 * KIB // BLOCK) * BLOCK
    assert f"mended:   {1024 * MIB + BLOCK + 256 * MIB + tiles:,} B" in printed
    assert "The peak fell by 208 MiB" in printed
    for words in ("595.45.04", "580.178.04", "+26 MiB", "create_streams", "exit status 1"):
        assert words in printed
