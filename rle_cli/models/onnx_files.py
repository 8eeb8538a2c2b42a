"""The files in which an ONNX model keeps its weights."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rle_cli.errors import UsageError


def external_data_files(path: Path) -> list[Path]:
    """Every file that a tensor of the model names as its place."""
    import onnx

    try:
        model = onnx.load(path, load_external_data=False)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # protobuf's own
        raise UsageError(f"--model {path} is damaged or is no ONNX file; export it again") from error
    files = []
    for location in sorted(set(map(Path, _locations(model)))):
        # The format forbids these, and they would send any file of this machine to a cluster.
        if location.is_absolute() or ".." in location.parts:
            raise UsageError(f"--model {path} names weights outside its folder ({location}); export it again")
        file = path.parent / location
        if not file.is_file():
            raise UsageError(f"--model {path} keeps its weights in {file}, which is missing; copy it there")
        files.append(file)
    return files


def _locations(message: Any) -> Iterator[str]:
    """Tensors also lie in nodes' attributes, in subgraphs and in functions, so the whole message is walked."""
    import onnx

    if isinstance(message, onnx.TensorProto):
        if message.data_location == onnx.TensorProto.EXTERNAL:
            yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type is not None:
            is_one_message = hasattr(value, "ListFields")
            for child in [value] if is_one_message else value:
                yield from _locations(child)
