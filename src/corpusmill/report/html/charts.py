"""The page's charts, each an SVG image in a `data:` address."""

import base64
import io
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

_MAIN, _FAINT = "#2a7f62", "#c9ced3"
#: Okabe and Ito's colours, which stay apart for colour-blind readers.
_COLOURS = (_MAIN, "#e69f00", "#56b4e9", "#d55e00", "#0072b2", "#cc79a7", "#e3d32f", "#7a7f85")
_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # The browser sets the text, in any script.
    "svg.hashsalt": "corpusmill",
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
_ROW_INCHES, _LETTER_INCHES = 0.26, 0.075
_WIDE, _HALF = 10.0, 4.9


@contextmanager
def styled() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _axes(width: float, height: float, labels: "pd.Index[str] | list[str]", legend_rows: int = 1) -> Axes:
    """A chart's axes, whose margins follow from the labels' lengths. A layout engine would draw it twice."""
    left, bottom, top = min(width / 2, 0.3 + _LETTER_INCHES * max(map(len, labels))), 0.5, 0.1 + 0.2 * legend_rows
    whole = height + bottom + top
    figure = Figure(figsize=(width, whole))
    return figure.add_axes((left / width, bottom / whole, 1 - (left + 0.25) / width, height / whole))


def _image(axes: Axes, columns: int = 0) -> str:
    if columns:
        # Named outright, since a legend that finds its own entries skips those that begin with an underscore.
        drawn: list[Any] = [*axes.containers, *axes.lines]
        names = [str(each.get_label()) for each in drawn]
        axes.legend(drawn, names, ncols=columns, loc="lower left", bbox_to_anchor=(0, 1), borderaxespad=0)
    svg = io.BytesIO()
    assert isinstance(axes.figure, Figure)
    axes.figure.savefig(svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


def _rows(width: float, names: "pd.Index[str] | list[str]", legend_rows: int = 1) -> Axes:
    axes = _axes(width, _ROW_INCHES * max(3, len(names)), names, legend_rows)
    axes.set_yticks(range(len(names)), list(names))
    axes.set_ylim(len(names) - 0.4, -0.6)
    return axes


def shares(counts: pd.DataFrame, label: str, *, wide: bool) -> str:
    """A bar for each row, divided among the columns. Those for which no colour is left are joined."""
    if len(counts.columns) > len(_COLOURS):
        named = counts.iloc[:, : len(_COLOURS) - 1]
        counts = named.assign(**{"all others": counts.sum(axis="columns") - named.sum(axis="columns")})
    parts = counts.div(counts.sum(axis="columns").clip(lower=1), axis="index")
    axes = _rows(_WIDE if wide else _HALF, parts.index, -(-len(parts.columns) // 4))
    for (name, share), colour in zip(parts.items(), _COLOURS, strict=False):
        axes.barh(range(len(parts)), share, left=parts.cumsum(axis="columns")[name] - share, color=colour, label=name)
    axes.set(xlim=(0, 1), xlabel=label)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return _image(axes, 4)


def lengths(counts: pd.DataFrame) -> str:
    """A histogram for each of the sources with the most documents."""
    counts = counts[counts.index.isin(counts.sum(axis="columns").nlargest(len(_COLOURS)).index)]
    axes = _axes(_HALF, 1.6, ["100%"], -(-len(counts) // 3))
    powers = [counts.columns[0], *counts.columns, counts.columns[-1] + 1]
    for (name, row), colour in zip(counts.iterrows(), _COLOURS, strict=False):
        axes.step(powers, [0, *(row / max(1, row.sum())), 0], where="post", color=colour, label=name)
    axes.set(ylim=(0, None), xlabel="characters in a document")
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    axes.xaxis.set_major_formatter(lambda power, _: f"{2**power:,.0f}")
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    return _image(axes, 3)


def distribution(score: Mapping[str, Any]) -> str:
    """A score's histogram, with a line at each threshold."""
    bins, axes = score["histogram"], _axes(_WIDE, 1.4, ["100,000"])
    widths = [(each["to"] - each["from"]) or max(1, abs(each["to"])) / 50 for each in bins]
    heights = [each["documents"] for each in bins]
    axes.bar([each["from"] for each in bins], heights, widths, align="edge", color=_MAIN, label="documents")
    for (name, threshold), colour in zip(score["thresholds"].items(), _COLOURS[1::2], strict=False):
        axes.axvline(threshold, color=colour, label=f"{name}: {threshold:.6g}")
    axes.set_xlabel("score")
    axes.yaxis.set_major_locator(MaxNLocator(4, integer=True))
    axes.yaxis.set_major_formatter(EngFormatter())
    return _image(axes, 4)


def balance(shards: pd.DataFrame) -> str:
    axes = _axes(_WIDE, 1.3, ["100.0 MB"])
    for (split, mine), colour in zip(shards.groupby("split", sort=False), _COLOURS, strict=False):
        # Thousands of bars would take seconds to draw, and be too thin to see.
        if len(shards) <= 100:
            axes.bar(mine.index, mine["text"], color=colour, label=split)
        else:
            axes.plot(mine.index, mine["text"], "." if len(mine) < 20 else "-", color=colour, label=split)
    axes.set(ylim=(0, None), xlabel="shards, in order", xticks=[])
    axes.yaxis.set_major_locator(MaxNLocator(4))
    axes.yaxis.set_major_formatter(EngFormatter("B"))
    return _image(axes, 3)


def usage(stages: pd.DataFrame, series: list[str], label: str) -> str:
    """A bar for each stage. The last of `series` is drawn over the one before it."""
    axes = _rows(_HALF, list(stages["stage"]))
    for name, colour in zip(series, (_FAINT, _MAIN)[-len(series) :], strict=True):
        axes.barh(range(len(stages)), stages[name], color=colour, label=name)
    axes.set_xlabel(label)
    axes.xaxis.set_major_locator(MaxNLocator(5))
    return _image(axes, 2)
