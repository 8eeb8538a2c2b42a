"""A new kind of field: a .series file of numbers, cut into windows. A masked window holds the series' mean."""

from typing import ClassVar

import numpy as np

from rle_cli.core import Example, Item, Parts, Spans, path_name, sha256
from rle_cli.core.sections import Section
from rle_cli.methods.registry import METHODS
from rle_cli.modalities.base import MODALITIES, Feed, Modality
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
        return np.where(layouts[:, self.places] >= 0, self.original, self.original.mean())

    def keys(self, layouts):
        return [layout.tobytes() for layout in layouts]

    def sections(self):
        return [SeriesSection(readings=self.original.tolist())]


class Series(Modality):
    name = "series"
    default_method = "ime"
    options = ()
    trial_calls = 8
    can_be_evaluated = False

    def claims(self, path, settings, named):
        return path.suffix == ".series"

    def reader(self, settings, schema, background):
        def read(path):
            return Example(path_name(path), self.name, sha256(path.read_bytes()), np.loadtxt(path))

        return lambda path: [Item(path_name(path), lambda: read(path))]

    def cut(self, content, model, settings, is_fine):
        return Windows(content)

    def feed(self, settings, schema):
        return Feed(128)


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
METHODS["ime"].routes[Series.name] = METHODS["ime"].routes["text"]
FIGURES.add(Series.name, Figures(overlay))
