"""Tables of figures that are computed from raw samples, and the targets of those figures."""

import math
import statistics
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# Named series of readings, such as "perflane" and "fio". Most have one for each process or turn.
Samples = Mapping[str, Sequence[float]]
Rows = Mapping[str, Samples]
Figure = Callable[[Samples], float]
Bound = float | Mapping[str, float] | None  # For every row, or for the rows that it names.


def median(series: str, scale: float = 1) -> Figure:
    return lambda samples: scale * statistics.median(samples[series])


def maximum(values: Iterable[float]) -> float:
    """Unlike max, this never passes over a NaN."""
    return max(values, key=lambda value: (math.isnan(value), value))


def largest(series: str) -> Figure:
    return lambda samples: maximum(samples[series])


def quotient(numerator: Figure, denominator: Figure) -> Figure:
    return lambda samples: numerator(samples) / denominator(samples)


def ratio(numerator: str, denominator: str) -> Figure:
    """The ratio of two series' medians."""
    return quotient(median(numerator), median(denominator))


def deviation(series: str) -> Figure:
    """The standard deviation over the mean."""
    return lambda samples: statistics.stdev(samples[series]) / statistics.mean(samples[series])


def span(values: Sequence[float], format_spec: str) -> str:
    """As in "1.8 to 6.6", or one number if both ends read the same."""
    return " to ".join(dict.fromkeys(format(end(values), format_spec) for end in (min, max)))


@dataclass(frozen=True)
class Column:
    title: str
    figure: Figure
    format_spec: str
    least: Bound = None
    most: Bound = None
    rows: Sequence[str] | None = None  # Those that have this figure, if not all do.
    suffix: Callable[[Samples], str] = lambda _: ""
    shown: bool = True  # If false, the docs have the figure only where it misses its target.
    judged_in_trials: bool = False  # True of an error, which means something at a toy size too.

    def cell(self, row: str, samples: Samples) -> str:
        if self.rows is not None and row not in self.rows:
            return ""
        return format(self.figure(samples), self.format_spec) + self.suffix(samples)

    def miss(self, row: str, samples: Samples) -> str | None:
        """How the figure misses its target, in words. NaN misses every target."""
        if self.rows is not None and row not in self.rows:
            return None
        value = self.figure(samples)
        for words, bounds, sign in (("at least", self.least, -1), ("at most", self.most, 1)):
            bound = bounds.get(row) if isinstance(bounds, Mapping) else bounds
            if bound is not None and (math.isnan(value) or sign * value > sign * bound):
                spec = self.format_spec
                return f"`{row}`, {self.title}: {value:{spec}}, for {words} {bound:{spec}}"
        return None


def deviation_column(most: float, series: str = "perflane") -> Column:
    return Column("Deviation", deviation(series), ".2%", most=most)


@dataclass(frozen=True)
class Table:
    title: str
    rows: Sequence[str]  # All that a whole run measures.
    columns: Sequence[Column]

    def misses(self, rows: Rows, is_trial: bool) -> Iterator[str]:
        judged = [column for column in self.columns if column.judged_in_trials or not is_trial]
        for row in self.rows:
            if row in rows:
                yield from filter(None, (column.miss(row, rows[row]) for column in judged))

    def markdown(self, rows: Rows) -> str:
        shown = [column for column in self.columns if column.shown]
        lines = [[self.title, *(column.title for column in shown)]]
        lines += [
            [f"`{row}`", *(column.cell(row, rows[row]) for column in shown)]
            for row in self.rows
            if row in rows
        ]
        header, *body = (f"| {' | '.join(cells)} |" for cells in lines)
        return "\n".join([header, "|---|" + "--:|" * len(shown), *body])
