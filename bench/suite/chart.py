"""Tenon's speed-ups as an SVG bar chart, with a panel for each number of threads."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.sax.saxutils import escape

from suite.results import Results, Row
from suite.wording import printable, ratio, setting, thread_count

# The chart brings its own background, and so reads the same on light and dark pages.
BACKGROUND, INK, FAINT, GRID = "#ffffff", "#1f2328", "#59636e", "#dfe3e8"
GAIN, LOSS = "#2f6fbd", "#d1571b"

MARGIN = 20
NAME_WIDTH = 170
PANEL_WIDTH = 340
# At each end of a panel, for the figure beside the longest bar.
FIGURE_WIDTH = 46
HEADER_HEIGHT = 112
LINE_HEIGHT = 18
BAR_HEIGHT = 12
LONGEST_NAME = 22
LEAST_WIDTH = 640
MOST_TICKS = 8


@dataclass(frozen=True)
class Scale:
    """Places ratios from 2**low to 2**high across a panel."""

    left: float
    low: int
    high: int

    def place(self, value: float) -> float:
        fraction = (math.log2(value) - self.low) / (self.high - self.low)
        return self.left + FIGURE_WIDTH + fraction * (PANEL_WIDTH - 2 * FIGURE_WIDTH)

    def ticks(self) -> list[float]:
        step = math.ceil((self.high - self.low + 1) / MOST_TICKS)
        return [2.0**power for power in range(self.low, self.high + 1) if power % step == 0]


def text(
    x: float, y: float, words: str, anchor: str = "start", fill: str = INK, style: str = ""
) -> str:
    place = f'x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}" {style}>{escape(printable(words))}</text>'


def rectangle(x: float, y: float, width: float, height: float, fill: str) -> str:
    size = f'width="{width:.1f}" height="{height:.1f}"'
    return f'<rect x="{x:.1f}" y="{y:.1f}" {size} fill="{fill}"/>'


def grid(scale: Scale, top: float, lines: int) -> Iterator[str]:
    for tick in scale.ticks():
        colour = FAINT if tick == 1 else GRID
        yield rectangle(scale.place(tick) - 0.5, top, 1, lines * LINE_HEIGHT, colour)


def axis(scale: Scale, y: float) -> Iterator[str]:
    for tick in scale.ticks():
        label = f"{tick:g}x" if tick >= 1 else f"1/{1 / tick:g}"
        yield text(scale.place(tick), y, label, "middle", FAINT, 'font-size="11"')


def bar(scale: Scale, top: float, speed_up: float | None) -> Iterator[str]:
    """A gain grows to the right of 1x, and a loss to the left."""
    baseline = top + LINE_HEIGHT - 5
    if speed_up is None:
        yield text(scale.place(1) + 5, baseline, "no ratio", fill=FAINT)
        return
    left, right = sorted([scale.place(1), scale.place(speed_up)])
    colour, x, anchor = (GAIN, right + 4, "start") if speed_up >= 1 else (LOSS, left - 4, "end")
    yield rectangle(left, top + (LINE_HEIGHT - BAR_HEIGHT) / 2, right - left, BAR_HEIGHT, colour)
    yield text(x, baseline, ratio(speed_up), anchor)


def group_section(
    results: Results, rows: Sequence[Row], scales: dict[int, Scale], top: float
) -> Iterator[str]:
    """A heading, and then a line for each workload. `rows` are those of one group."""
    group, bold = rows[0].group, 'font-weight="bold"'
    yield text(MARGIN, top + LINE_HEIGHT - 5, group.replace("_", " "), style=bold)
    for summary in results.summaries():
        if summary.group == group:
            words = f"geometric mean {ratio(summary.geometric_mean)}"
            yield text(scales[summary.threads].place(1), top + LINE_HEIGHT - 5, words, style=bold)

    for panel, (threads, scale) in enumerate(scales.items()):
        shown = [row for row in rows if row.threads == threads]
        yield from grid(scale, top + LINE_HEIGHT, len(shown))
        for line, row in enumerate(shown, 1):
            y = top + line * LINE_HEIGHT
            yield from bar(scale, y, row.speed_up())
            if panel == 0:
                is_long = len(row.name) > LONGEST_NAME
                name = f"{row.name[: LONGEST_NAME - 3]}..." if is_long else row.name
                yield text(MARGIN + 12, y + LINE_HEIGHT - 5, name)


def as_svg(results: Results) -> str:
    powers = [math.log2(value) for row in results.rows if (value := row.speed_up())]
    low, high = math.floor(min([0, *powers])), math.ceil(max([1, *powers]))
    scales = {
        threads: Scale(MARGIN + NAME_WIDTH + panel * PANEL_WIDTH, low, high)
        for panel, threads in enumerate(results.limits)
    }
    title = "Tenon's speed-up over the faster of ONNX Runtime and OpenVINO"
    parts = [
        text(MARGIN, 32, title, style='font-size="16" font-weight="bold"'),
        text(MARGIN, 52, f"Log scale. {setting(results)}", fill=FAINT, style='font-size="11"'),
    ]
    top = HEADER_HEIGHT
    for _, group in itertools.groupby(results.rows, lambda row: row.group):
        rows = list(group)
        parts += group_section(results, rows, scales, top)
        top += (len(rows) // len(scales) + 1) * LINE_HEIGHT + LINE_HEIGHT // 2
    for threads, scale in scales.items():
        middle, heading = scale.left + PANEL_WIDTH / 2, 'font-size="14" font-weight="bold"'
        parts.append(
            text(middle, HEADER_HEIGHT - 28, thread_count(threads), "middle", INK, heading)
        )
        parts += [*axis(scale, HEADER_HEIGHT - 8), *axis(scale, top + 6)]

    width = max(2 * MARGIN + NAME_WIDTH + len(scales) * PANEL_WIDTH, LEAST_WIDTH)
    height = top + MARGIN
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}"'
            f' viewBox="0 0 {width} {height}" role="img"'
            ' font-family="Helvetica, Arial, sans-serif" font-size="12">',
            f"<title>{title}</title>",
            rectangle(0, 0, width, height, BACKGROUND),
            *parts,
            "</svg>\n",
        ]
    )
