"""What the page says of many results at once, for each model and method apart. `overview.js` lays it out."""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from rle_cli.audit.editors import EDITORS
from rle_cli.audit.survey import Survey
from rle_cli.audit.suspects import recurring
from rle_cli.core import Array
from rle_cli.evaluation.scores import Scores
from rle_cli.evaluation.summary import readable_table, summarise
from rle_cli.methods.registry import METHODS
from rle_cli.plaintext import printable
from rle_cli.presentation.report import embedding
from rle_cli.presentation.report.cards import Sets
from rle_cli.presentation.wording.numbers import counted, signed
from rle_cli.presentation.wording.prediction import class_text, short_label
from rle_cli.results.findings import Audit
from rle_cli.results.result import Result

View = dict[str, Any]
_ScoresByInput = dict[str, dict[str, Scores]]  # by input, then by method

_MAP_SIDE = 112  # pixels
_MOST_MAPS = 12


class _Likeness(NamedTuple):
    """What results share if their effects may be averaged."""

    model: str
    method: str
    modality: str
    scale: str
    target: str  # as it was asked for; empty for the top class


class Overview:
    """Is given each result, and then makes the panels. `sets` gathers the cards that their links select."""

    def __init__(self) -> None:
        self.sets: Sets = {}
        self._groups: dict[_Likeness, _Group] = {}
        self._scores: dict[str, _ScoresByInput] = defaultdict(lambda: defaultdict(dict))  # by model

    def add(self, result: Result, scores: Scores | None, card: int) -> None:
        """Take in a result, with the number of its card."""
        explanation = result.explanation
        likeness = _Likeness(
            model=explanation.provenance.model.name,
            method=explanation.provenance.method,
            modality=explanation.input.modality,
            scale=explanation.prediction.scale,
            target=explanation.prediction.requested_target or "",
        )
        if scores:
            self._scores[likeness.model][explanation.input.name][likeness.method] = scores
        method = METHODS.get(likeness.method)
        if method and not method.reads_model:  # random numbers say nothing of a model
            return
        if likeness not in self._groups:
            self._groups[likeness] = _Group(likeness.modality)
        self._groups[likeness].add(result, card)

    def panels(self, audit: Audit | None) -> list[View]:
        """One for each model that was evaluated, and one for each group of several like results."""
        panels = [_evaluation_panel(model, inputs) for model, inputs in self._scores.items()]
        for likeness, group in self._groups.items():
            if len(group.cards) > 1:
                panels.append(self._group_panel(likeness, group, audit))
        return panels

    def _group_panel(self, likeness: _Likeness, group: "_Group", audit: Audit | None) -> View:
        prefix = ""  # of the sets' keys
        if len(self._groups) > 1:
            prefix = "/".join(filter(None, likeness)) + "/"
        is_audited = audit is not None and (audit.model, audit.method) == (likeness.model, likeness.method)
        return {
            "title": f"Across {counted(len(group.cards), 'input')}",
            "subtitle": printable(", ".join(filter(None, [likeness.model, likeness.method, likeness.target]))),
            "scale": likeness.scale,
            "maps": group.maps(self.sets, prefix),
            "columns": group.columns(),
            "recurring": [] if is_audited else group.recurring(self.sets, prefix),
        }


def _evaluation_panel(model: str, inputs: _ScoresByInput) -> View:
    """On the inputs that have the most methods."""
    fullest = max(inputs.values(), key=len)
    methods = sorted(fullest)
    complete = [[scores[method] for method in methods] for scores in inputs.values() if scores.keys() >= set(methods)]
    header, rows = readable_table(summarise(complete))
    return {"title": "The methods compared", "subtitle": printable(model), "scores": {"header": header, "rows": rows}}


class _Group:
    """Like results, of which only sums are kept."""

    def __init__(self, modality: str) -> None:
        self.cards: list[int] = []
        # What recurs can be told only for a kind of field that an audit can edit.
        self._survey = Survey(EDITORS[modality]) if modality in EDITORS else None
        self._class_cards: dict[str, list[int]] = defaultdict(list)
        self._class_sums: dict[str, Array] = {}  # of `_small_planes`
        self._column_sizes: dict[str, list[float]] = defaultdict(list)

    def add(self, result: Result, card: int) -> None:
        explanation = result.explanation
        self.cards.append(card)
        if self._survey:
            self._survey.add(result)
        if result.picture is not None and result.heatmap is not None:
            label = short_label(explanation)
            planes = _small_planes(result.picture, result.heatmap, explanation.quality.signal)
            self._class_sums[label] = self._class_sums.get(label, 0) + planes
            self._class_cards[label].append(card)
        if explanation.row:
            for name, attribution in zip(explanation.parts, explanation.effects.attributions, strict=True):
                self._column_sizes[name].append(abs(attribution))

    def recurring(self, sets: Sets, prefix: str) -> list[View]:
        """The words, pairs and places that an audit would test."""
        if self._survey is None:
            return []
        views = []
        for suspect in recurring(self._survey):
            if suspect.kind == "column":  # those have their bars
                continue
            label, sign = self._survey.class_of(suspect.direction)
            name = printable(f"{suspect.kind} “{suspect.name}”", 200)
            key = f"{prefix}{suspect.kind}/{printable(suspect.name)}/{printable(label)}"
            sets[key] = {"title": f"with the {name}", "cards": [self.cards[number] for number in suspect.inputs]}
            effect = signed(sign * suspect.direction.sign * float(np.mean(suspect.effects)))
            inputs = f"{len(suspect.inputs):,}"
            views.append({"set": key, "name": name, "label": class_text(label), "effect": effect, "inputs": inputs})
        return views

    def maps(self, sets: Sets, prefix: str) -> list[View]:
        """The mean picture and heat map of each of the commonest classes."""
        commonest = sorted(self._class_cards, key=lambda label: -len(self._class_cards[label]))
        views = []
        for label in commonest[:_MOST_MAPS]:
            cards = self._class_cards[label]
            if len(cards) < 2:
                continue
            key = f"{prefix}class/{label}"
            sets[key] = {"title": f"explained for {label}", "cards": cards}
            mean = self._class_sums[label] / len(cards)
            heat = mean[..., 3]
            photo = embedding.photo(mean[..., :3].astype(np.uint8), _MAP_SIDE)
            tint = embedding.tint(heat, np.abs(heat).max() or 1, 2 * _MAP_SIDE)
            views.append({"set": key, "caption": f"{label}: {len(cards):,}", "picture": photo, "tint": tint})
        return views

    def columns(self) -> list[View]:
        """Each column's mean absolute effect, and that as a share of the largest."""
        means = sorted(((float(np.mean(sizes)), name) for name, sizes in self._column_sizes.items()), reverse=True)
        largest = max((mean for mean, _ in means), default=0) or 1
        return [
            {"name": printable(name, 200), "effect": signed(mean).lstrip("+"), "share": round(mean / largest, 2)}
            for mean, name in means
        ]


def _small_planes(picture: Array, heatmap: Array, signal: bool) -> Array:
    """(side, side, 4) the (H, W, 3) picture, with its (H, W) map as a fourth channel."""
    heat = np.zeros_like(heatmap)
    if signal:  # each map is scaled to its own peak, or the surest picture would stand for all
        heat = heatmap / (np.abs(heatmap).max() or 1)
    size = (_MAP_SIDE, _MAP_SIDE)
    small_picture = Image.fromarray(picture).resize(size)
    small_heat = Image.fromarray(heat.astype(np.float32)).resize(size)
    return np.dstack([np.asarray(small_picture), np.asarray(small_heat)])
