"""The words, columns and pairs that matter again and again across a run."""

from collections import defaultdict
from typing import Any

from rle_cli.plaintext import printable
from rle_cli.results.record import Record
from rle_cli.results.wording import short_label, strongest_parts

_TOP_PARTS, _TOP_PAIRS = 3, 5
_LISTED = 20


class Recurring:
    def __init__(self) -> None:
        # Keyed by name, class, method and scale: only like effects are averaged.
        self._effects: dict[str, dict[tuple[str, ...], list[float]]] = {
            "parts": defaultdict(list),
            "pairs": defaultdict(list),
        }

    def add(self, record: Record) -> None:
        if record.modality == "image":  # a patch's name means nothing in another picture
            return
        names = [printable(part.casefold() if record.modality == "text" else part, 40) for part in record.parts]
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
        for family, effects in self._effects.items():
            rows = [
                {
                    "name": name,
                    "label": label,
                    "method": method,
                    "scale": scale,
                    "count": len(values),
                    "mean": sum(values) / len(values),
                }
                for (name, label, method, scale), values in effects.items()
                if len(values) > 1
            ]
            tables[family] = sorted(rows, key=lambda row: (row["count"], abs(row["mean"])), reverse=True)[:_LISTED]  # type: ignore[arg-type]
        return tables
