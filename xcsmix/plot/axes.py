"""matplotlib's axes, and labels for them."""

from typing import TYPE_CHECKING, Any

from xcsmix._extras import require
from xcsmix.tables.options import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DAY = 86_400


def pyplot() -> Any:
    return require("matplotlib.pyplot", extra="plot")


def plain_axes(ax: "Axes | None", size: tuple[float, float] = (7, 4)) -> "Axes":
    if ax is None:
        ax = pyplot().figure(figsize=size, layout="constrained").add_subplot()
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def figure_of(ax: "Axes") -> Any:
    return ax.figure.figure  # The first may be a subfigure.


def literal(text: Any) -> str:
    """Keep matplotlib from reading a name with dollar signs as mathematics."""
    return printable(str(text)).replace("$", r"\$")


def place_of(values: Any, is_date: bool) -> Any:
    """Turn a date's seconds since 1970 into matplotlib's days. Other values stay as they are."""
    if not is_date:
        return values
    return values / _DAY + require("matplotlib.dates", extra="plot").datestr2num("1970-01-01")


def label_axis(axis: Any, name: str, is_date: bool) -> None:
    axis.set_label_text(literal(name))
    if is_date:
        dates = require("matplotlib.dates", extra="plot")
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        axis.set_major_locator(locator)
        axis.set_major_formatter(dates.ConciseDateFormatter(locator))
