"""From what the user named to a loaded model."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from rle_cli.errors import RleError, UsageError, cause
from rle_cli.models import timm_models
from rle_cli.models.base import Model
from rle_cli.models.functions import load_function, wrap_function
from rle_cli.models.image_model import ImageModel
from rle_cli.models.labels import read_labels
from rle_cli.settings import Modality, Settings

DEFAULT_MODELS = {"image": "resnet50", "text": "distilbert/distilbert-base-uncased-finetuned-sst-2-english"}
UNVERSIONED = "unversioned"
_ESTIMATOR_SUFFIXES = (".joblib", ".pkl")
_CHECKPOINT_SUFFIXES = (".pt", ".pth", ".ckpt", ".safetensors", ".bin")


def model_path(name: str) -> Path | None:
    """The file or folder that a model's name points to, if it points to one."""
    file, _, _ = name.rpartition(":")
    if file.endswith(".py"):
        return Path(file).expanduser()
    path = Path(name).expanduser()
    is_file = name.endswith((".py", ".pt2", *_ESTIMATOR_SUFFIXES, *_CHECKPOINT_SUFFIXES))
    is_folder = name.startswith((".", "/", "~")) or (
        path.is_dir() and ("/" in name or (path / "config.json").is_file())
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
    if path.suffix in _ESTIMATOR_SUFFIXES:
        from rle_cli.models.estimators import load_estimator

        return load_estimator(path, modality, settings)
    if path.is_file():
        raise UsageError(
            f"--model {path} is not a whole model; for a checkpoint, use --model ARCHITECTURE --weights {path}"
        )
    if not (path / "config.json").is_file():
        raise UsageError(f"--model {path} has no config.json; save the model there with save_pretrained")
    if b'"pretrained_cfg"' in (path / "config.json").read_bytes():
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
    cropped = "crop" in model.card.preprocessing
    normalised = cropped and isinstance(model, ImageModel)
    architecture = normalised and model_path(settings.model or "") is None
    unused = {
        "--weights goes with a timm or torchvision architecture": settings.weights and not architecture,
        "--mean and --std go with a timm, torchvision or .pt2 model": (settings.mean or settings.std)
        and not normalised,
        "--image-size is set by this model's own processor": settings.image_size
        and model.card.modality == "image"
        and not cropped,
        "--precision goes with a torch model that rle loads itself": settings.precision != model.precision,
    }
    for message, applies in unused.items():
        if applies:
            raise UsageError(message)


def _loading_cause(error: Exception) -> str:
    chain: list[BaseException] = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    kinds = {type(link).__name__ for link in chain}
    if kinds & {"RepositoryNotFoundError", "GatedRepoError", "HfHubHTTPError"}:
        return "the hub has no such model, or it is private or gated; check the id, or run `hf auth login`"
    if kinds & {"LocalEntryNotFoundError", "OfflineModeIsEnabled", "URLError", "ConnectError"}:
        return "it is not cached and the hub cannot be reached; check the name and the network"
    return cause(error)
