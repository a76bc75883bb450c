"""The population over a run."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from xcsmix.core.xcs.population import EVENTS
from xcsmix.plot.axes import literal, plain_axes, pyplot

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_PANELS = {
    "Rules": ("micro_rules", "macro_rules"),
    "Events so far": EVENTS,
    "Mean match-set size": ("match_set_size",),
    "Mean generality": ("generality",),
}
_LINES = ("-", "--", "-.", ":")  # the curves often lie on top of each other


def statistics(history: Mapping[Any, Mapping[str, float]], *, unit: str = "rows") -> "Figure":
    """Draw a model's `statistics()` over a run: rules, events, match-set size and generality.

    Parameters
    ----------
    history : mapping
        From a number of rows or episodes to what `statistics()` returned then.
    unit : str
        What the keys count.

    Examples
    --------
    >>> from xcsmix import XCSAgent, envs
    >>> env = envs.Multiplexer(6)
    >>> agent, history = XCSAgent(env.observation_space, env.action_space, seed=1), {}
    >>> def record(agent, episodes):
    ...     history[episodes] = agent.statistics()
    >>> _ = agent.train(env, 50, callback=record)
    >>> figure = statistics(history, unit="episodes")
    """
    wanted = {name for names in _PANELS.values() for name in names}
    entries = history.values() if isinstance(history, Mapping) else ()
    if not entries or not all(isinstance(one, Mapping) and wanted <= one.keys() for one in entries):
        raise ValueError(
            "history must map at least one count of rows to what statistics() returned then, "
            "as in {1000: model.statistics()}"
        )
    times = sorted(history)
    figure = pyplot().figure(figsize=(8, 5.4), layout="constrained")
    panels = figure.subplots(2, 2, sharex=True).ravel()
    for ax, (title, names) in zip(map(plain_axes, panels), _PANELS.items(), strict=True):
        for name, line in zip(names, _LINES, strict=False):
            values = [history[time][name] for time in times]
            marker = "o" if len(times) < 10 else ""
            ax.plot(times, values, linestyle=line, marker=marker, label=name.removesuffix("_rules"))
        ax.set_title(title, fontsize="medium")
        ax.set_ylim(bottom=0, top=1.05 * ax.get_ylim()[1])
        ax.locator_params(axis="x", nbins=5)
        if len(names) > 1:
            ax.legend(frameon=False, fontsize="small")
    figure.supxlabel(literal(unit), fontsize="medium")
    return figure
