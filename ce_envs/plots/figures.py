"""What all plots share: axes to draw on, users' names as text, and saving."""

import io
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from ce_envs.errors import InputError, check_choice
from ce_envs.files import write_atomically
from ce_envs.metrics.report import Curves, Report
from ce_envs.text import printable

Panels: TypeAlias = Axes | Sequence[Axes] | None
"""A plot's `ax`: the axes to draw on, one for each of its panels; or `None` for a new figure."""


def panels(
    ax: Panels, count: int = 1, width: float = 4.6, height: float = 3.6, stacked: bool = False
) -> tuple[Figure, list[Any]]:
    """The given axes and their figure; or a new figure with `count` panels of that size, in inches."""
    if ax is not None:
        given = list(np.ravel(np.array(ax, object)))
        if len(given) != count or not all(isinstance(each, Axes) for each in given):
            raise InputError(f"ax must be {count} matplotlib Axes, one for each panel; got {ax!r}")
        return given[0].get_figure(root=True), given
    rows, columns = (count, 1) if stacked else (1, count)
    figure = Figure(figsize=(columns * width, rows * height), layout="constrained")
    made = list(figure.subplots(rows, columns, sharex=stacked, squeeze=False).flat)
    for each in made:
        each.spines[["top", "right"]].set_visible(False)
    return figure, made


def as_text(name: str) -> str:
    """A dollar sign would start mathematics."""
    return printable(name).replace("$", r"\$")


def add_legend(holder: Axes | Figure, lines: Sequence[Any], labels: Sequence[str], **style: Any) -> None:
    """A legend of users' names. Matplotlib would leave out one that starts with an underscore."""
    legend = holder.legend(list(lines), ["name"] * len(labels), frameon=False, **style)
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)


def check_kind(given: object, kind: str) -> None:
    """Raise unless this is a result of that class. It goes by name, since studies stand above plots."""
    if kind not in [each.__name__ for each in type(given).__mro__]:
        raise InputError(f"this plot draws a {kind}, not a {type(given).__name__}")


def curves_of(report: Report) -> Curves:
    check_kind(report, "Report")
    if report.curves is None:
        raise InputError("only reports from play and play_batch have curves")
    return report.curves


def check_path(path: str | os.PathLike[str]) -> str:
    """The image format that a file name asks for."""
    suffix = Path(path).suffix.lower()
    check_choice("image type", suffix, [f".{kind}" for kind in FigureCanvasAgg.get_supported_filetypes()])
    return suffix[1:]


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure, in the format that the file name asks for."""
    image = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 42, "ps.fonttype": 42}):  # Publishers refuse Type 3 fonts.
        figure.savefig(image, format=check_path(path), dpi=130)
    write_atomically(Path(path), image.getvalue())
