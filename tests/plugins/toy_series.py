"""A new kind of field: a .series file of numbers, cut into windows. A masked window holds the series' mean."""

from typing import ClassVar

import numpy as np

from rle_cli.core import Example, Item, Parts, Spans, path_name, sha256
from rle_cli.core.sections import Section
from rle_cli.modalities.base import MODALITIES, Modality
from rle_cli.presentation.figures.registry import FIGURES, Figures

WINDOW = 4


class SeriesSection(Section):
    key: ClassVar[str] = "series"

    readings: list[float]


class Windows(Parts):
    def __init__(self, series):
        self.original = series
        self.places = np.arange(len(series)) // WINDOW
        self.names = [f"from step {start}" for start in range(0, len(series), WINDOW)]
        self.geometry = Spans(n=len(self.names))

    def build(self, layouts):
        windows = self.original.reshape(-1, WINDOW)
        moved = np.where(layouts[..., None] >= 0, windows[layouts], self.original.mean())
        return moved.reshape(len(layouts), len(self.original))

    def keys(self, layouts):
        return [layout.tobytes() for layout in layouts]

    def sections(self):
        return [SeriesSection(readings=self.original.tolist())]


class Series(Modality):
    name = "series"
    default_method = "ime"
    shares_methods_of = "text"

    def claims(self, path, settings, named):
        return path.suffix == ".series"

    def reader(self, settings, schema, background):
        def read(path):
            return Example.of(path_name(path), self.name, sha256(path.read_bytes()), np.loadtxt(path))

        return lambda path: [Item(path_name(path), lambda: read(path))]

    def cut_field(self, content, model, settings, many_parts):
        return Windows(content)


def overlay(result):
    """The series as a line, over each window's colour."""
    from rle_cli.presentation.figures.style import INK, attribution_limit, colour, titled_figure

    explanation = result.explanation
    figure = titled_figure(explanation, 6, 2)
    axes = figure.subplots()
    axes.plot(explanation.section(SeriesSection).readings, color=INK)
    for window, attribution in enumerate(explanation.effects.attributions):
        start = window * WINDOW - 0.5
        axes.axvspan(start, start + WINDOW, color=colour(attribution, attribution_limit(explanation)))
    return figure


MODALITIES.add(Series.name, Series())
FIGURES.add(Series.name, Figures(overlay))
