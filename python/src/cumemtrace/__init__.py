"""Reads cumemtrace's reports, and talks to the profiler from a profiled program.

Importing this package is cheap: pandas is imported by the first use of `load`.
"""

import importlib
from typing import TYPE_CHECKING

from ._files import ReportError
from ._live import Account, is_loaded, mark, read_account, report_allocator, write_report

__all__ = [
    "Account",
    "ReportError",
    "Reports",
    "is_loaded",
    "load",
    "mark",
    "read_account",
    "report_allocator",
    "write_report",
]

if TYPE_CHECKING:
    from ._reports import Reports, load
else:

    def __getattr__(name: str) -> object:
        if name in ("Reports", "load"):
            return getattr(importlib.import_module("._reports", __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
