"""The words, columns and pairs that matter again and again across a run."""

from collections import defaultdict
from statistics import fmean
from typing import Any

from rle_cli.modalities.base import MODALITIES
from rle_cli.plaintext import printable
from rle_cli.results.record import Record
from rle_cli.results.wording import short_label, strongest_parts

_TOP_PARTS, _TOP_PAIRS = 3, 5
_LISTED = 20


class Recurring:
    def __init__(self) -> None:
        # Keyed by name, class, method and scale: only like effects are averaged.
        self._effects: dict[str, dict[tuple[str, ...], list[float]]] = defaultdict(lambda: defaultdict(list))

    def add(self, record: Record) -> None:
        names = [printable(MODALITIES[record.modality].shared_name(part) or "", 40) for part in record.parts]
        if not any(names):
            return
        strongest = sorted(record.pairs, key=lambda pair: -abs(pair.value))[:_TOP_PAIRS]
        # Reversed, so that of a repeated word the strongest occurrence is the one that counts.
        found = {
            "parts": {names[part]: record.attributions[part] for part in reversed(strongest_parts(record, _TOP_PARTS))},
            "pairs": {
                f"{' + '.join(sorted(names[part] for part in pair.parts))} ({pair.kind})": pair.value
                for pair in reversed(strongest)
            },
        }
        for family, effects in found.items():
            for name, effect in effects.items():
                self._effects[family][name, short_label(record), record.method, record.scale].append(effect)

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        tables = {}
        for family in ("parts", "pairs"):
            rows: list[dict[str, Any]] = [
                dict(zip(("name", "label", "method", "scale"), key, strict=True), count=len(values), mean=fmean(values))
                for key, values in self._effects[family].items()
                if len(values) > 1
            ]
            tables[family] = sorted(rows, key=lambda row: (row["count"], abs(row["mean"])), reverse=True)[:_LISTED]
        return tables
