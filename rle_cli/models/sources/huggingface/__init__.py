"""transformers models, from the hub, a folder or a pipeline."""

from rle_cli.models.base import Model
from rle_cli.models.source import Request, source


def _is_saved(request: Request) -> bool:
    folder = request.path
    return folder is not None and any((folder / name).is_file() for name in ("config.json", "adapter_config.json"))


@source(lambda request: request.is_name or _is_saved(request), is_fallback=True)
def load(request: Request) -> Model:
    """A hub id, a folder that `save_pretrained` wrote, or an adapter's folder."""
    from rle_cli.models.sources.huggingface.hub import Files
    from rle_cli.models.sources.huggingface.remembered import recall, remember

    name = str(request.path or request.name)
    settings = request.settings
    if request.path and (request.path / "adapter_config.json").is_file():
        from rle_cli.models.sources.huggingface.adapters import load_adapter

        return load_adapter(name, settings)
    files = Files.of(name, settings.revision)

    def load_anew() -> Model:
        from rle_cli.models.sources.huggingface.classifiers import load_whole

        return load_whole(files, settings)

    model: Model | None = recall(files, settings, load_anew)
    if model is None:
        model = load_anew()
        remember(model, files)
        model = recall(files, settings, load_anew) or model  # a recalled one can let go of its network
    if files.commit:
        model.takes_options |= {"revision"}
    return model


def _is_pipeline(request: Request) -> bool:
    """Told by name, since importing transformers takes seconds."""
    return any(kind.__module__ == "transformers.pipelines.base" for kind in type(request.live).__mro__)


@source(_is_pipeline)
def load_pipeline(request: Request) -> Model:
    """A pipeline that a Python caller holds."""
    from rle_cli.models.sources.huggingface.pipelines import wrap_pipeline

    return wrap_pipeline(request.live, request.settings)
