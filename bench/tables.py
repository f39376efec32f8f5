"""Markdown tables."""

from collections.abc import Sequence


def print_table(head: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    for row in [head, ["---"] * len(head), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def mebibytes(size: int) -> str:
    return f"{size / 2**20:,.2f} MiB" if size else "0 B"
