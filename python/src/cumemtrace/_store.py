"""Holds one report's tables, and goes back to its file for the long ones if asked to."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

from ._files import Json, ReportError, parse
from ._tables import TABLES, pack, unpack


class Stored:
    def __init__(self, path: str, number: int, *, keeps_long_tables: bool) -> None:
        self.path = os.path.abspath(path)
        self._number = number
        self._version = self._file_version()
        report = parse(path)
        self._kept = {
            name: pack(self._convert(report, name))
            for name, table in TABLES.items()
            if keeps_long_tables or not table.is_long
        }

    def tables(self, *names: str) -> Iterator[Any]:
        """This report's part of each table named. The file is read once at most."""
        report = {} if self._kept.keys() >= set(names) else self.read_again()
        for name in names:
            yield unpack(self._kept[name]) if name in self._kept else self._convert(report, name)

    def read_again(self) -> Json:
        if self._file_version() != self._version:
            raise ReportError(f"{self.path}: changed since it was loaded; load it again")
        return parse(self.path)

    @contextlib.contextmanager
    def naming_damage(self) -> Iterator[None]:
        """Turns the errors of walking malformed JSON into a ReportError."""
        try:
            yield
        except KeyError as error:
            raise ReportError(f"{self.path}: a damaged report: {error} is missing") from error
        except (TypeError, ValueError, AttributeError) as error:
            raise ReportError(f"{self.path}: a damaged report: {error}") from error

    def _file_version(self) -> tuple[int, int]:
        status = os.stat(self.path)
        return status.st_size, status.st_mtime_ns

    def _convert(self, report: Json, name: str) -> Any:
        path_text = os.fsencode(self.path).decode(errors="backslashreplace")
        with self.naming_damage():
            return TABLES[name].of(report, self._number, path_text)
