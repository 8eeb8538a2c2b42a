"""What the page says of many results at once, for each model and method apart."""

from collections import defaultdict
from typing import Any

import numpy as np
from PIL import Image

from rle_cli.analysis.audit.editors import EDITORS
from rle_cli.analysis.audit.survey import Survey
from rle_cli.analysis.audit.suspects import recurring
from rle_cli.analysis.evaluation import Scores, readable_table, summarise
from rle_cli.core import Array
from rle_cli.methods.registry import METHODS
from rle_cli.plaintext import printable
from rle_cli.render.report import embedding
from rle_cli.results.audit_wording import class_text
from rle_cli.results.findings import Audit
from rle_cli.results.numbers import counted, signed
from rle_cli.results.result import Result
from rle_cli.results.wording import short_label

# Sets of cards that a link can select: key -> a title, and the cards' numbers.
Sets = dict[str, tuple[str, list[int]]]

_MAP_SIDE, _MOST_MAPS = 112, 12


class Overview:
    def __init__(self) -> None:
        self.sets: Sets = {}
        self._runs: dict[tuple[str, ...], _Run] = {}
        self._scores = defaultdict[str, dict[str, dict[str, Scores]]](lambda: defaultdict(dict))

    def add(self, result: Result, scores: Scores | None, card: int) -> None:
        record = result.record
        if scores:
            self._scores[record.model.name][record.input][record.method] = scores
        if record.method not in METHODS or METHODS[record.method].reads_model:
            # Only like effects are averaged.
            key = record.model.name, record.method, record.modality, record.scale, record.requested_target or ""
            self._runs.setdefault(key, _Run(Survey(EDITORS[record.modality]), record.scale)).add(result, card)

    def sections(self, audit: Audit | None) -> list[dict[str, Any]]:
        sections = [self._evaluation(model, inputs) for model, inputs in self._scores.items()]
        for (model, method, *rest), run in self._runs.items():
            if len(run.cards) > 1:
                is_audited = audit is not None and (audit.model, audit.method) == (model, method)
                key = "/".join(filter(None, [model, method, *rest])) + "/" if len(self._runs) > 1 else ""
                title = printable(", ".join(filter(None, [model, method, rest[-1]])))
                views = {"maps": run.maps(self.sets, key), "columns": run.columns(), "scale": run.scale}
                views["recurring"] = [] if is_audited else run.recurring(self.sets, key)
                sections.append({"title": f"Across {counted(len(run.cards), 'input')}", "of": title} | views)
        return sections

    @staticmethod
    def _evaluation(model: str, inputs: dict[str, dict[str, Scores]]) -> dict[str, Any]:
        """On the inputs that have the most methods."""
        methods = max(map(sorted, inputs.values()), key=len)
        complete = [[own[method] for method in methods] for own in inputs.values() if own.keys() >= set(methods)]
        return {"title": "The methods compared", "of": printable(model), "scores": readable_table(summarise(complete))}


class _Run:
    def __init__(self, survey: Survey, scale: str) -> None:
        self._survey, self.scale, self.cards = survey, scale, list[int]()
        self._classes = defaultdict[str, list[int]](list)
        self._sums: dict[str, Array] = {}  # of a class's pictures, with their maps as a fourth channel
        self._sizes = defaultdict[str, list[float]](list)

    def add(self, result: Result, card: int) -> None:
        record, label = result.record, short_label(result.record)
        self._survey.add(result)
        self.cards.append(card)
        if result.picture is not None and result.heatmap is not None:
            # Each map is scaled to its own peak, or the surest picture would stand for all.
            heat = record.signal * result.heatmap / (np.abs(result.heatmap).max() or 1)
            planes = [
                np.asarray(Image.fromarray(one).resize((_MAP_SIDE,) * 2))
                for one in (result.picture, heat.astype(np.float32))
            ]
            self._sums[label] = self._sums.get(label, 0) + np.dstack(planes)
            self._classes[label].append(card)
        for name, value in zip(record.parts, record.attributions, strict=True) if record.values else ():
            self._sizes[name].append(abs(value))

    def recurring(self, sets: Sets, prefix: str) -> list[list[str]]:
        """Rows of a set's key, then cells."""
        rows = []
        for one in recurring(self._survey):
            if one.kind != "column":  # those have their bars
                (label, turn), name = self._survey.class_of(one.lean), printable(f"{one.kind} “{one.name}”", 200)
                key = f"{prefix}{one.kind}/{printable(one.name)}/{printable(label)}"
                sets[key] = f"with the {name}", [self.cards[number] for number in one.inputs]
                mean = turn * one.lean.sign * float(np.mean(one.effects))
                rows.append([key, name, class_text(label), signed(mean), f"{len(one.inputs):,}"])
        return rows

    def maps(self, sets: Sets, prefix: str) -> list[dict[str, Any]]:
        maps = []
        for label, cards in sorted(self._classes.items(), key=lambda entry: -len(entry[1]))[:_MOST_MAPS]:
            if len(cards) > 1:
                mean, key = self._sums[label] / len(cards), f"{prefix}class/{label}"
                sets[key] = f"explained for {label}", cards
                photo = embedding.photo(mean[..., :3].astype(np.uint8), _MAP_SIDE)
                tint = embedding.tint(mean[..., 3], np.abs(mean[..., 3]).max() or 1, 2 * _MAP_SIDE)
                maps.append({"set": key, "caption": f"{label}: {len(cards):,}", "picture": photo, "tint": tint})
        return maps

    def columns(self) -> list[list[Any]]:
        """Each column's mean absolute effect, and that as a share of the largest."""
        means = sorted(((float(np.mean(sizes)), name) for name, sizes in self._sizes.items()), reverse=True)
        return [
            [printable(name, 200), signed(mean).lstrip("+"), round(mean / (means[0][0] or 1), 2)]
            for mean, name in means
        ]
