"""What decides a result, and so where it is stored and whether it has to be made again."""

import json
import re
from dataclasses import dataclass

from rle_cli.core import Example, Parts, sha256, untouched_layout
from rle_cli.methods.registry import METHODS, Method, Route
from rle_cli.modalities.base import MODALITIES, Modality
from rle_cli.models.base import Model, ModelCard
from rle_cli.results.store import folder_name
from rle_cli.settings import Settings


@dataclass(frozen=True)
class Job:
    """One input under resolved settings. It gives one result for each target."""

    example: Example
    settings: Settings
    card: ModelCard

    @property
    def modality(self) -> Modality:
        return MODALITIES[self.example.modality]

    @property
    def method(self) -> Method:
        return METHODS[str(self.settings.method)]

    @property
    def route(self) -> Route:
        return self.method.routes[self.example.modality]

    @property
    def budget(self) -> int:
        return self.settings.permutations or self.route.budget

    @property
    def targets(self) -> list[str | None]:
        return list(dict.fromkeys(self.settings.target)) or [None]

    def cut(self, model: Model) -> Parts:
        return self.modality.cut(self.example.content, model, self.settings, self.method.takes_many_words)

    def bind(self, model: Model, parts: Parts) -> Model:
        original = parts.build(untouched_layout(len(parts.names))[None])
        return model.for_input(original, self.example.answer or self.settings.answer)

    def fingerprint(self, target: str | None) -> str:
        """Options left unset are left out, so that a new option does not outdate stored results."""
        foreign = {name for other in MODALITIES.values() if other is not self.modality for name in other.options}
        decisive = self.settings.with_roles("result").items()
        options = {name: value for name, value in decisive if name not in foreign and value not in (None, [])}
        # A model's files are known by their hash, so moving them changes nothing.
        model = vars(self.card) | {"schema": None, "name": re.split(r"[/\\]", self.card.name)[-1]}
        del model["is_fully_identified"]  # it says how a result is reused, not what it is
        companions = self.targets if self.settings.tolerance or self.route.couples_targets else None
        example = [self.example.name, self.example.sha256, self.example.background_sha256]
        identity = [example, model, options, self.method.revision, target, companions]
        return sha256(json.dumps(identity, sort_keys=True).encode())

    def folder(self, target: str | None) -> str:
        example = self.example
        return folder_name(example.name, example.is_path, str(self.settings.method), target, self.fingerprint(target))
