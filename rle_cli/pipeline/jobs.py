"""What decides a result, and so where it is stored and whether it has to be made again."""

import json
import re
from dataclasses import dataclass
from typing import Any

from rle_cli.inputs.items import Input, sha256
from rle_cli.methods.registry import METHODS
from rle_cli.models.base import ModelCard
from rle_cli.results.store import folder_name
from rle_cli.settings import MethodName, Settings

_ALWAYS = ("method", "permutations", "tolerance", "runs", "reference", "steps", "seed", "precision", "output")
_BY_MODALITY = {"image": ("grid", "refine", "crop"), "text": ("unit", "encoding"), "tabular": ()}


@dataclass(frozen=True)
class Job:
    """One input under resolved settings. It gives one result for each target."""

    input: Input
    settings: Settings
    card: ModelCard

    @property
    def method(self) -> MethodName:
        assert self.settings.method
        return self.settings.method

    @property
    def budget(self) -> int:
        assert self.settings.permutations
        return self.settings.permutations

    @property
    def targets(self) -> list[str | None]:
        return list(dict.fromkeys(self.settings.target)) or [None]

    def fingerprint(self, target: str | None) -> str:
        settings = self.settings.model_dump(include={*_ALWAYS, *_BY_MODALITY[self.input.modality]})
        # A model's files are known by their hash, so moving them changes nothing.
        model = vars(self.card) | {"schema": None, "name": re.split(r"[/\\]", self.card.name)[-1]}
        # These stop, split or steer their calls according to all the targets together.
        steered = self.method == "rle" and self.input.modality == "image" and self.settings.refine
        shared = self.settings.tolerance or steered or self.method in ("shap", "ig", "ih")
        decisive: list[Any] = [self.input.name, self.input.sha256, self.input.background_sha256, model, settings]
        decisive += [METHODS[self.method].revision, target, self.targets if shared else None]
        return sha256(json.dumps(decisive, sort_keys=True).encode())

    def folder(self, target: str | None) -> str:
        return folder_name(self.input.name, self.input.is_path, self.method, target, self.fingerprint(target))
