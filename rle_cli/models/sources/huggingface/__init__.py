"""transformers models, from the hub, a folder or a pipeline."""

from rle_cli.models.base import Model
from rle_cli.models.source import Request, source


def _is_saved(request: Request) -> bool:
    folder = request.path
    return folder is not None and any((folder / name).is_file() for name in ("config.json", "adapter_config.json"))


@source(lambda request: request.is_name or _is_saved(request), is_fallback=True)
def load(request: Request) -> Model:
    from rle_cli.models.sources.huggingface.hub import Files
    from rle_cli.models.sources.huggingface.remembered import recall, remember

    name, settings = str(request.path or request.name), request.settings
    if request.path and (request.path / "adapter_config.json").is_file():
        from rle_cli.models.sources.huggingface.classifiers import load_adapter

        return load_adapter(name, settings)
    files = Files.of(name, settings.revision)

    def load_anew() -> Model:
        from rle_cli.models.sources.huggingface.classifiers import load_whole

        return load_whole(files, settings)

    model: Model | None = recall(files, settings, load_anew)
    if model is None:
        remember(model := load_anew(), files)
        model = recall(files, settings, load_anew) or model  # a recalled one can let go of its network
    model.takes_options |= {"revision"} if files.commit else set()
    return model


@source(lambda request: any(kind.__module__ == "transformers.pipelines.base" for kind in type(request.live).__mro__))
def load_pipeline(request: Request) -> Model:
    from rle_cli.models.sources.huggingface.pipelines import wrap_pipeline

    return wrap_pipeline(request.live, request.settings)
