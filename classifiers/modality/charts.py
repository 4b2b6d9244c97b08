"""Generated charts of the kinds that clinical journals print. They show no real data."""

from collections.abc import Callable

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

_WORDS = (
    "Control", "Treated", "Placebo", "Baseline", "Week", "Dose (mg)", "Score", "Months",
    "Patients (%)", "Volume (ml)", "Ratio", "Excluded", "Analysed", "Enrolled",
)  # fmt: skip

Painter = Callable[[Axes, np.random.Generator, np.ndarray], None]


def _bars(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    groups = np.arange(rng.integers(2, 7))
    width = 0.8 / len(colours)
    for series, colour in enumerate(colours):
        heights = rng.uniform(1, 10, len(groups))
        axes.bar(groups + series * width, heights, width, yerr=heights / 9, color=colour, ec="k")


def _lines(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    points = int(rng.choice([6, 12, 300]))
    for colour in colours:
        marker = "" if points > 50 else rng.choice(list("os^"))
        axes.plot(rng.normal(size=points).cumsum(), color=colour, marker=marker)


def _survival(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    for colour in colours:
        months = np.sort(rng.exponential(rng.uniform(10, 40), 40))
        axes.step(months, np.linspace(1, rng.uniform(0, 0.6), 40), color=colour)


def _scatter(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    for colour in colours:
        x = rng.normal(size=int(rng.choice([20, 80, 900])))
        axes.scatter(x, x * rng.normal() + rng.normal(size=len(x)), rng.uniform(3, 25), [colour])


def _boxes(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    samples = rng.normal(rng.normal(size=5), size=(30, 5))
    axes.boxplot(samples, patch_artist=True, boxprops={"facecolor": colours[0]})


def _forest(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    studies = np.arange(rng.integers(5, 18))
    effects, errors = rng.normal(1, 0.4, len(studies)), rng.uniform(0.1, 0.8, len(studies))
    axes.errorbar(effects, studies, xerr=errors, fmt="s", color=colours[0])
    axes.set_yticks(studies, rng.choice(_WORDS, len(studies)))
    axes.axvline(1, color="k")


def _heat_map(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    cells = rng.normal(size=rng.integers(5, 40, 2)).cumsum(axis=0)
    palette = str(rng.choice(["viridis", "RdBu", "jet", "hot", "Greys"]))
    axes.figure.colorbar(axes.imshow(cells, cmap=palette, aspect="auto"))


def _flow(axes: Axes, rng: np.random.Generator, colours: np.ndarray) -> None:
    box = {"boxstyle": rng.choice(["square", "round"]), "fc": (colours[0] + 3) / 4}
    for y in np.linspace(0.9, 0.05, rng.integers(3, 6)):
        for x in np.linspace(0, 1, rng.integers(3, 6))[1:-1]:
            text = f"{rng.choice(_WORDS)}\n(n = {rng.integers(500)})"
            axes.annotate(
                text, (x, y - 0.17), (x, y), ha="center", bbox=box, arrowprops={"arrowstyle": "->"}
            )
    axes.set_axis_off()


_PAINTERS: dict[str, Painter] = {
    "bar chart": _bars,
    "line graph": _lines,
    "Kaplan-Meier survival curve": _survival,
    "scatter plot": _scatter,
    "box plot": _boxes,
    "forest plot": _forest,
    "heat map": _heat_map,
    "flow chart": _flow,
}


def draw_chart(seed: int, *, is_single: bool = False) -> tuple[str, np.ndarray]:
    """The kind of chart, and its uint8 RGB pixels. Consecutive seeds give different kinds."""
    rng = np.random.default_rng(seed)
    kind, paint = list(_PAINTERS.items())[seed % len(_PAINTERS)]
    rows, columns = ((1, 1), (1, 1), (1, 2), (2, 2))[rng.integers(1 if is_single else 4)]
    size_inches = rng.uniform(3, 5, 2) * np.sqrt([columns, rows])
    figure = Figure(tuple(size_inches), dpi=90, layout="tight")
    palette = colormaps[str(rng.choice(["tab10", "Set1", "gray", "gray", "Dark2"]))]
    for axes in figure.subplots(rows, columns, squeeze=False).flat:
        axes.set(xlabel=rng.choice(_WORDS), ylabel=rng.choice(_WORDS))
        axes.set_facecolor(rng.choice(["white", "white", "white", "0.9"]))
        axes.spines[["top", "right"]].set_visible(rng.random() < 0.5)
        paint(axes, rng, palette(rng.uniform(0, 0.8, rng.integers(1, 5)))[:, :3])
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    return kind, np.asarray(canvas.buffer_rgba())[..., :3]
