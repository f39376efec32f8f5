"""The Python interpreters on this machine: one of each version and kind of build.

CUMEMTRACE_TEST_PYTHONS names more, separated by colons; each of those is tested.
"""

import os
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

QUESTION = """
import sys, sysconfig, ctypes
print("%d %d %d" % (sys.version_info[1], sys.version_info[2],
                    sysconfig.get_config_var("Py_GIL_DISABLED") or 0))
"""


class Interpreter(NamedTuple):
    path: str
    minor: int
    micro: int
    free_threaded: bool

    def __str__(self):
        return f"3.{self.minor}.{self.micro}{'t' * self.free_threaded}"

    @property
    def is_supported(self):
        return 10 <= self.minor <= 14 and not self.free_threaded


def ask(path):
    answer = subprocess.run([path, "-c", QUESTION], capture_output=True, text=True, check=True)
    minor, micro, free_threaded = map(int, answer.stdout.split())
    return Interpreter(str(path), minor, micro, bool(free_threaded))


def find():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    folders = [*sorted(pyenv.glob("versions/*/bin")), Path("/usr/bin"), Path("/usr/local/bin")]
    paths = {
        path.name: path
        for folder in folders
        for path in folder.glob("python3.*")
        if re.fullmatch(r"python3\.(9|\d\d)t?", path.name)
    }
    named = filter(None, os.environ.get("CUMEMTRACE_TEST_PYTHONS", "").split(":"))
    found = map(ask, [sys.executable, *paths.values(), *named])
    return sorted({str(one): one for one in found}.values(), key=lambda one: one[1:])


ALL = find()
SUPPORTED = [one for one in ALL if one.is_supported]
UNSUPPORTED = [one for one in ALL if not one.is_supported]
