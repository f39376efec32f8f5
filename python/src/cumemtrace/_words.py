"""Sizes, places and users' text, as people read and write them."""

import os
import re
from fractions import Fraction
from math import ceil
from typing import Any

from ._files import Json

UNITS = ("B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB")


def unit_of(size: int) -> int:
    """The index in UNITS of the largest unit that `size` fills."""
    return min(max(abs(size).bit_length() - 1, 0) // 10, len(UNITS) - 1)


def format_size(size: int | None) -> str:
    """As the command prints it: decimals show that a figure is rounded."""
    if size is None:
        return "unknown"
    unit = unit_of(size)
    decimals = 0 if size % 1024**unit == 0 else 2 if unit >= 3 else 1
    return f"{size / 1024**unit:.{decimals}f} {UNITS[unit]}"


def parse_size(size: object) -> int:
    """Bytes, or text as the command takes it: 200MB is decimal, 1.5GiB and 2G are binary."""
    if isinstance(size, int) and not isinstance(size, bool) and size >= 0:
        return size
    pattern = r"\s*(\d+\.?\d*|\.\d+) *(?:([kmgt])(i?b?)|b)?\s*"
    if not isinstance(size, str) or not (match := re.fullmatch(pattern, size.lower())):
        raise ValueError(f"{size!r} is not a size, such as 4096, '200MB' or '1.5GiB'")
    number, prefix, suffix = match.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    step: int = 1000 if suffix == "b" else 1024
    return ceil(Fraction(number) * Fraction(step) ** power)


def printable(text: object, most: int = 1000) -> str:
    """On one line, with no control character, and shortened."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)[: most + 1])
    return shown if len(shown) <= most else shown[: most - 1] + "…"


def entry(report: Json, table: str, index: Any) -> Json:
    """What an index into `sites`, `frames` or `modules` refers to."""
    if not 0 <= index < len(report[table]):
        raise ValueError(f"there is no entry {index} in '{table}'")
    found: Json = report[table][index]
    return found


def site_frame(report: Json, site: Json) -> Json | None:
    """The first frame of the user's own code, or else the innermost."""
    index = next(iter(site["stack"]), None) if site["location"] is None else site["location"]
    return None if index is None else entry(report, "frames", index)


def place(report: Json, frame: Json | None) -> str | None:
    """Such as train.py:41, or libfoo.so+0x2a10 without debug information."""
    if frame is None:
        return None
    if frame["file"]:
        return str(os.path.basename(frame["file"])) + (f":{frame['line']}" if frame["line"] else "")
    if frame["module"] is None:
        return None
    module = str(os.path.basename(entry(report, "modules", frame["module"])["path"]))
    return module if frame["offset"] is None else f"{module}+{frame['offset']:#x}"
