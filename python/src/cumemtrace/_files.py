"""Finds report files and parses them."""

import glob
import json
import os
import re
from typing import Any

SCHEMA = "cumemtrace/1"
MOST_BYTES = 512 << 20

Json = dict[str, Any]


class ReportError(ValueError):
    """A file cannot be read as a report. The message names the file and the cause."""


class ForeignFileError(ReportError):
    """Well-formed JSON of another format, which a directory or a glob passes over."""


def find(source: str) -> list[str] | None:
    """The JSON files of a directory or a glob, in natural order; None for a single file."""
    if os.path.isdir(source):
        found = glob.glob(os.path.join(glob.escape(source), "*.[jJ][sS][oO][nN]"))
    elif os.path.exists(source) or glob.escape(source) == source:
        return None
    else:
        found = [path for path in glob.glob(source, recursive=True) if not _is_journal(path)]
    return sorted((path for path in found if not os.path.isdir(path)), key=_natural_order)


def _is_journal(path: str) -> bool:
    return path.endswith(".journal")


def _natural_order(path: str) -> list[str | int]:
    return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"([0-9]+)", path))]


def parse(path: str) -> Json:
    """The JSON of a report whose schema this package knows."""
    if _is_journal(path):
        raise ReportError(f"{path}: a journal; 'cumemtrace snapshot' makes a report of it")
    with open(path, "rb") as file:
        if os.fstat(file.fileno()).st_size > MOST_BYTES:
            raise ReportError(f"{path}: over {MOST_BYTES >> 20} MiB, the limit for a report")
        document = _decode(path, file.read())
    if not isinstance(document, dict):
        raise ForeignFileError(f"{path}: JSON, but not a cumemtrace report")
    _check_schema(path, document)
    return document


def _decode(path: str, content: bytes) -> object:
    try:
        return json.loads(content, parse_float=_number)
    except json.JSONDecodeError as error:
        raise ReportError(f"{path}: {_syntax_cause(error)}") from None
    except RecursionError:
        raise ReportError(f"{path}: nested too deeply to be a report") from None
    except ValueError as error:
        raise ReportError(f"{path}: not JSON text: {error}") from None


def _number(text: str) -> int | float:
    """Tools that hold numbers as doubles write large whole ones with an exponent."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _syntax_cause(error: json.JSONDecodeError) -> str:
    text = error.doc.strip()
    if not text:
        return "the file is empty"
    if not text.startswith("{"):
        return "not JSON, so not a cumemtrace report"
    stops_early = error.msg != "Extra data" and "}" not in error.doc[error.pos :]
    cause = "truncated: the JSON stops early" if stops_early else f"damaged JSON: {error.msg}"
    return f"{cause} (line {error.lineno}, column {error.colno})"


def _check_schema(path: str, document: Json) -> None:
    schema = document.get("schema")
    if schema == SCHEMA:
        return
    if str(schema).startswith("cumemtrace/"):
        raise ReportError(
            f"{path}: its schema is {schema!r}, and this package reads {SCHEMA!r}; "
            "a newer report needs a newer cumemtrace package"
        )
    if schema is None and {"tool_version", "devices"} <= document.keys():
        raise ReportError(f"{path}: a damaged report: it has no 'schema'")
    known = f" (its schema is {schema!r})" if isinstance(schema, str) else ""
    raise ForeignFileError(f"{path}: JSON, but not a cumemtrace report{known}")
