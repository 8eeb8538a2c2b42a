"""A text classifier that has run here before, without the seconds that importing transformers takes."""

import contextlib
import json
from collections.abc import Callable
from dataclasses import astuple
from importlib.metadata import version
from pathlib import Path

from rle_cli.models.base import Model, ModelCard
from rle_cli.models.cache import cache_path
from rle_cli.models.sources.huggingface.hub import Files
from rle_cli.models.text_model import TextModel
from rle_cli.models.tokens import OwnTokens, SavedTokens
from rle_cli.settings import Settings


def remember(model: Model, files: Files) -> None:
    if isinstance(model, TextModel) and isinstance(model.tokens, OwnTokens) and (tokens := model.tokens.saved()):
        with contextlib.suppress(OSError):  # a read-only cache only costs time
            _file(files).parent.mkdir(parents=True, exist_ok=True)
            _file(files).write_text(json.dumps([astuple(model.card)[:6], tokens]), encoding="utf-8")


def recall(files: Files, settings: Settings, load: Callable[[], Model]) -> TextModel | None:
    """`load` is called only if the network itself turns out to be needed."""
    try:
        card, tokens = json.loads(_file(files).read_text(encoding="utf-8"))
        return TextModel(ModelCard(*card), SavedTokens(**tokens), lambda: load().loaded(), settings)  # type: ignore[attr-defined]
    except (OSError, ValueError, TypeError):
        return None


def _file(files: Files) -> Path:
    return cache_path("cards", [files.name, files.revision, version("transformers")]).with_suffix(".json")
