"""What a notebook shows for loaded reports. Colours of text are left to the notebook's theme."""

import html
from collections.abc import Iterable, Sequence

import pandas as pd

from ._files import Json
from ._moment import Moment, caveats
from ._tables import records
from ._words import format_size, printable

MOST_ROWS = 8


def headline(processes: pd.DataFrame, peaks: pd.DataFrame) -> str:
    count = f"{len(processes):,} report{'' if len(processes) == 1 else 's'}"
    used = peaks["used_bytes"].dropna()
    highest = f"highest peak {format_size(int(used.max()))}" if len(used) else "no device used"
    return f"{count}{caveats(records(processes))}, {highest}"


def page(processes: pd.DataFrame, peaks: pd.DataFrame, fullest: Moment | None) -> str:
    pieces = []
    if len(peaks) != 1 or len(processes) != 1:
        pieces += [_heading(headline(processes, peaks)), _peaks(processes, peaks)]
    if fullest:
        used = format_size(fullest.account["used_bytes"])
        pieces += [
            _heading(f"{fullest.who()}: {used} at the peak, on {fullest.account['card']}"),
            *(f"<p>Incomplete: {_text(gap)}</p>" for gap in fullest.process["gaps"] or ()),
            _breakdown(fullest),
            _sites(fullest),
            _findings(fullest.rows("findings")),
        ]
    # These classes keep MathJax from reading dollar signs in users' text.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(pieces)}</div>'


def _text(value: object, most: int = 1000) -> str:
    return "" if value is None else html.escape(printable(value, most))


def _heading(text: str) -> str:
    return f"<p><b>{_text(text)}</b></p>"


def _table(heads: Sequence[str], rows: Iterable[Sequence[str]], left: int) -> str:
    """Cells are HTML. The first `left` columns are words, and the rest figures."""

    def line(tag: str, cells: Sequence[str]) -> str:
        sides = ("left" if i < left else "right" for i in range(len(cells)))
        pairs = zip(sides, cells, strict=True)
        return "".join(f'<{tag} style="text-align:{s}">{cell}</{tag}>' for s, cell in pairs)

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in rows)
    head = f"<thead><tr>{line('th', heads)}</tr></thead>"
    return f'<table style="margin:0.5em 0">{head}<tbody>{body}</tbody></table>' if body else ""


def _more(count: int, table: str) -> str:
    rest = count - MOST_ROWS
    return f"<p>{rest:,} more in <code>.{table}</code></p>" if rest > 0 else ""


def _peaks(processes: pd.DataFrame, peaks: pd.DataFrame) -> str:
    top = peaks.sort_values("used_bytes", ascending=False, kind="stable")[:MOST_ROWS]
    names = ("program", "report", "rank", "device")
    figures = ("used", "requested", "context", "granularity", "fragmentation")
    rows = (
        [
            *(_text(row[name], 40) for name in names),
            *(format_size(row[f"{name}_bytes"]) for name in figures),
        ]
        for row in records(top.merge(processes[["report", "program"]], on="report"))
    )
    return _table([*names, *figures], rows, left=1) + _more(len(peaks), "accounts")


def _breakdown(moment: Moment) -> str:
    parts = moment.parts()
    largest = max([1, *(part.size for part in parts)])
    rows = (
        [
            _text(part.label),
            f'<div style="width:{max(1, 240 * part.size // largest)}px;height:1em;'
            f'background-color:{part.colour}"></div>',
            format_size(part.size),
        ]
        for part in parts
    )
    return f"<p>{_text(moment.card_sum())}</p>" + _table(["part", "", "size"], rows, left=2)


def _sites(moment: Moment) -> str:
    holders = [site for site in moment.rows("sites") if site["peak_used_bytes"]]
    holders.sort(key=lambda site: -site["peak_used_bytes"])
    rows = (
        [
            _text(site["location"], 60),
            _text(site["function"], 40),
            _text(site["api"] if site["peak_requested_bytes"] else site["kind"], 40),
            format_size(site["peak_used_bytes"]),
            format_size(site["peak_requested_bytes"]) if site["peak_requested_bytes"] else "",
            f"{site['peak_live_count']:,}" if site["peak_live_count"] else "",
        ]
        for site in holders[:MOST_ROWS]
    )
    heads = ["where", "function", "by", "taken", "asked", "live"]
    return _table(heads, rows, left=3) + _more(len(holders), "sites")


def _findings(findings: list[Json]) -> str:
    shown = (
        f"<p><b>{_text(finding['severity'])} [{_text(finding['rule'])}]</b> "
        f"{_text(finding['message'])}<br><i>{_text(finding['advice'])}</i></p>"
        for finding in findings[:MOST_ROWS]
    )
    return "".join(shown) + _more(len(findings), "findings")
