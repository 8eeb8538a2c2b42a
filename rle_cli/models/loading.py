"""From what the user named to a loaded model."""

import os
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from rle_cli.errors import RleError, UsageError, cause
from rle_cli.models import timm_models
from rle_cli.models.base import Model
from rle_cli.models.boosters import native_library
from rle_cli.models.functions import load_function, wrap_function
from rle_cli.models.labels import read_labels
from rle_cli.settings import Modality, Settings

DEFAULT_MODELS = {"image": "resnet50", "text": "distilbert/distilbert-base-uncased-finetuned-sst-2-english"}
UNVERSIONED = "unversioned"
_ESTIMATOR_SUFFIXES = (".joblib", ".pkl", ".pickle", ".sav", ".json", ".ubj", ".txt", ".cbm")
_FOLDER_MARKERS = ("config.json", "adapter_config.json")
# Options that not every model can honour, and what each goes with.
_GOES_WITH = {
    "weights": "a timm or torchvision architecture",
    "revision": "a model from the Hugging Face hub",
    "mean": "a timm, torchvision, .pt2 or .onnx model",
    "std": "a timm, torchvision, .pt2 or .onnx model",
    "output": "a .pt2 or .onnx model, or a torch module",
    "image_size": "an image model that has no processor of its own",
}
_CHECKPOINT_SUFFIXES = (".pt", ".pth", ".ckpt", ".safetensors", ".bin")


def model_path(name: str) -> Path | None:
    """The file or folder that a model's name points to, if it points to one."""
    file, _, _ = name.rpartition(":")
    if file.endswith(".py"):
        return Path(file).expanduser()
    path = Path(name).expanduser()
    is_file = name.endswith((".py", ".pt2", ".onnx", *_ESTIMATOR_SUFFIXES, *_CHECKPOINT_SUFFIXES)) or os.path.isfile(
        path
    )
    is_folder = name.startswith((".", "/", "~")) or (
        path.is_dir() and ("/" in name or any((path / marker).is_file() for marker in _FOLDER_MARKERS))
    )
    return path if is_file or is_folder else None


def load_model(settings: Settings, modality: Modality | None, live: Any = None) -> Model:
    """`modality` is what the inputs suggest; `live` is a Python object that stands for --model."""
    name = settings.model or DEFAULT_MODELS.get(modality or "")
    try:
        if live is not None:
            model = _wrap(live, modality, settings)
        elif name is None:
            raise UsageError(
                "tables have no default model; give --model FILE.joblib or FILE.py:FUNCTION, or --column NAME to "
                "explain a column of texts"
            )
        elif path := model_path(name):
            model = _load_local(name, path, modality, settings)
        else:
            model = _load_named(name, modality, settings)
    except RleError:
        raise
    except Exception as error:  # hubs, unpicklers and converters each raise their own
        raise UsageError(f"--model {name} cannot be loaded: {_loading_cause(error)}") from error
    _refuse_unused_options(model, settings)
    labels = read_labels(settings.labels) if settings.labels else model.card.labels
    model.card = replace(model.card, labels=labels, scores=settings.scores or model.card.scores)
    return model


def _load_local(name: str, path: Path, modality: Modality | None, settings: Settings) -> Model:
    if not path.exists():
        raise UsageError(f"--model {path}: no such file or folder")
    if path.suffix == ".py":
        if name.endswith(".py"):
            raise UsageError(f"--model {name} needs the function's name: {name}:predict")
        return load_function(path, name.rpartition(":")[2], modality, settings)
    if path.suffix == ".pt2":
        from rle_cli.models.torch_modules import load_export

        return load_export(path, settings)
    if path.suffix == ".onnx":
        from rle_cli.models.onnx_models import OnnxModel

        return OnnxModel(path, settings)
    if path.is_file() and (path.suffix in _ESTIMATOR_SUFFIXES[:4] or native_library(path)):
        from rle_cli.models.estimators import load_estimator

        return load_estimator(path, modality, settings)
    if path.is_file():
        raise UsageError(
            f"--model {path} is not a whole model in a format that rle reads; for a checkpoint, use --model "
            f"ARCHITECTURE --weights {path}"
        )
    if not any((path / marker).is_file() for marker in _FOLDER_MARKERS):
        raise UsageError(f"--model {path} has no config.json; save the model there with save_pretrained")
    if (path / "config.json").is_file() and b'"pretrained_cfg"' in (path / "config.json").read_bytes():
        return timm_models.load_timm(f"local-dir:{path}", settings)
    from rle_cli.models.huggingface import load_huggingface

    return load_huggingface(str(path), settings)


def _load_named(name: str, modality: Modality | None, settings: Settings) -> Model:
    if name.startswith("torchvision:"):
        from rle_cli.models.torchvision_models import load_torchvision

        return load_torchvision(name.removeprefix("torchvision:"), settings)
    name = name.removeprefix("timm/")
    if recalled := timm_models.recall_timm(name, settings):
        return recalled
    if name.startswith("hf-hub:") or ("/" not in name and timm_models.is_timm_name(name)):
        return timm_models.load_timm(name, settings)
    if "/" not in name and modality != "text":
        raise timm_models.unknown_model(name)
    from rle_cli.models.huggingface import load_huggingface

    return load_huggingface(name, settings)


def _wrap(live: Any, modality: Modality | None, settings: Settings) -> Model:
    if "torch" in sys.modules and isinstance(live, sys.modules["torch"].nn.Module):
        from rle_cli.models.torch_modules import wrap_module

        return wrap_module(live, modality, settings)
    name = getattr(live, "__qualname__", type(live).__name__)
    if callable(live):
        return wrap_function(live, name, UNVERSIONED, modality, settings)
    from rle_cli.models.estimators import wrap_estimator

    return wrap_estimator(live, name, UNVERSIONED, modality, settings)


def _refuse_unused_options(model: Model, settings: Settings) -> None:
    """An option that cannot reach this model would otherwise be dropped in silence."""
    takes = model.takes_options - ({"revision", "weights"} if model_path(settings.model or "") else set())
    if model.card.modality != "image":  # with no --model, one run may hold pictures and texts
        takes |= {"image_size"}
    for option, users in _GOES_WITH.items():
        if option not in takes and getattr(settings, option) != Settings.model_fields[option].default:
            raise UsageError(f"--{option.replace('_', '-')} goes with {users}")
    if settings.precision != model.precision:
        raise UsageError("--precision goes with a torch model that rle loads itself")


def _loading_cause(error: Exception) -> str:
    chain: list[BaseException] = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    kinds = {type(link).__name__ for link in chain}
    statuses = {getattr(getattr(link, "response", None), "status_code", 0) for link in chain}
    if isinstance(error, ModuleNotFoundError) and error.name:
        return f"it needs the package {error.name.partition('.')[0]!r}, which is not installed here"
    if busy := [status for status in statuses if status == 429 or status >= 500]:
        return f"the hub is busy or down (HTTP {busy[0]}); try again later"
    if "RevisionNotFoundError" in kinds:
        return "the hub has no such --revision of it"
    if kinds & {"RepositoryNotFoundError", "GatedRepoError", "HfHubHTTPError"}:
        return "the hub has no such model, or it is private or gated; check the id, or run `hf auth login`"
    if kinds & {"LocalEntryNotFoundError", "OfflineModeIsEnabled", "URLError", "ConnectError"}:
        return "it is not cached and the hub cannot be reached; check the name and the network"
    return cause(error)
