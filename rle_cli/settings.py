"""Every option, once. Flags, config keys and Python keywords are all made from this class."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    ValidatorFunctionWrapHandler,
    field_serializer,
    field_validator,
)

from rle_cli import limits
from rle_cli.errors import InputError, UsageError, did_you_mean
from rle_cli.origins import EndpointFromConfig

Command = Literal["explain", "audit", "evaluate", "python"]
PictureFormat = Literal["png", "svg", "pdf"]
Scores = Literal["logits", "probabilities", "multilabel", "raw"]
Scale = Literal["probability", "log-odds", "raw"]
Unit = Literal["auto", "word", "phrase", "sentence", "paragraph"]
Reference = Literal["mean", "blur", "black", "white", "delete", "mask"]

_SMALLEST_IMAGE_SIZE = 8


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _split_commas(value: Any) -> Any:
    return re.split(r"\s*,\s*", value.strip()) if isinstance(value, str) else _as_list(value)


def _whole_number(value: Any) -> Any:
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}(,\d{3})+", value):
        return value.replace(",", "")
    if isinstance(value, str) and re.fullmatch(r"\d{1,3}\.\d{3}", value):
        raise ValueError("could be a fraction or thousands; write a whole number with no point")
    return value


def _image_size(value: Any) -> int | tuple[int, int]:
    """A square is always its side, so that it has one spelling in records and fingerprints."""
    sides = re.split(r"\s*[xX×]\s*", value) if isinstance(value, str) else _as_list(value)
    try:
        height, width = TypeAdapter(tuple[Count, Count]).validate_python([*sides, *sides] if len(sides) == 1 else sides)
    except ValidationError:
        raise ValueError("should be a whole number, or a height and a width such as 256x128") from None
    if min(height, width) < _SMALLEST_IMAGE_SIZE:
        raise ValueError(f"should be greater than or equal to {_SMALLEST_IMAGE_SIZE}")
    if max(height, width) > limits.IMAGE_SIZE:
        raise ValueError(f"should be less than or equal to {limits.IMAGE_SIZE}")
    return height if height == width else (height, width)


def _one_of(registry: str) -> AfterValidator:
    """A plugin can add to a registry, so its names are given to `make_settings`. Without them, any name passes."""

    def check(name: str, info: ValidationInfo) -> str:
        known = (info.context or {}).get(registry)
        if known and name not in known:
            raise ValueError(f"should be {', '.join(map(repr, known[:-1]))} or {known[-1]!r}")
        return name

    return AfterValidator(check)


MethodName = Annotated[str, _one_of("methods")]
Count = Annotated[int, BeforeValidator(_whole_number)]
Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Channels = Annotated[tuple[float, ...], BeforeValidator(_split_commas)]


@dataclass(frozen=True)
class Option:
    """What an option declares about itself, beside its type."""

    group: str
    metavar: str | None
    help: str
    # result: it enters the fingerprint and the record. record: it cannot change a result, or does so only through
    # the hash of the input or the model's card. run: it says which work a run takes on and where that goes.
    role: Literal["result", "record", "run"] = "result"
    path: Literal["always", "if it exists", "model"] | None = None  # a config's paths start from its folder
    repeatable: bool = False
    not_in: tuple[Command, ...] = ()
    models: str = ""  # the models that it goes with, if only some can honour it


def _option(default: Any, group: str, metavar: str | None, text: str, **traits: Any) -> Any:
    bounds = {name: traits.pop(name) for name in ("ge", "gt", "le", "lt", "min_length", "alias") if name in traits}
    option: Any = Option(group, metavar, text, **traits)
    return Field(default, json_schema_extra={"option": option}, **bounds)


_recorded, _of_run = partial(_option, role="record"), partial(_option, role="run")
_of_batch = partial(_of_run, not_in=("python",))
_of_audit = partial(_of_run, not_in=("explain", "evaluate"))
_for_tables = partial(_option, not_in=("evaluate",))
_WRITERS, _SERVED = "a language model", "--model openai:NAME"
_TORCH_IMAGES = "a timm, torchvision, .pt2 or .onnx model"


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    inputs: Strings = _of_batch(
        (), "Inputs", "INPUT...", "Files, folders, or - for text on standard input.", path="always"
    )
    text: Strings = _of_batch((), "Inputs", "STRING", "A text to explain; repeatable.", repeatable=True)
    modality: Annotated[str, _one_of("modalities")] | None = _option(
        None, "Inputs", "KIND", "image, text or tabular. Default: from the inputs."
    )
    lines: bool = _recorded(False, "Inputs", None, "Each line of a text file is one input.")
    # These four reach a result through the hash of its input.
    pair: Strings = _of_run(
        (), "Inputs", "STRING", "The second text, for the --text in the same position.", repeatable=True
    )
    column: Strings = _recorded(
        (),
        "Inputs",
        "NAME",
        "Each cell of this column is one text. Repeated, each is a field of one input.",
        repeatable=True,
    )
    fixed: Strings = _recorded(
        (), "Inputs", "NAME", "A column that the model gets unchanged; repeatable.", repeatable=True
    )
    template: str | None = _recorded(
        None, "Inputs", "STRING|FILE", "Text with {column} slots, or {text}. Its own words stay.", path="if it exists"
    )
    id_column: str | None = _recorded(
        None, "Inputs", "NAME", "The column that names each row. The model never gets it."
    )
    label_column: str | None = _recorded(
        None, "Inputs", "NAME", "The column of each row's true class. The model never gets it."
    )
    label_from_folder: bool = _recorded(False, "Inputs", None, "Each file's true class is the name of its folder.")
    rows: str | None = _of_run(None, "Inputs", "RANGES", "Only these rows or lines, counted from 1: 1-10,25.")
    decimal: Literal["point", "comma"] | None = _for_tables(
        None, "Inputs", "MARK", "point or comma, for a table whose numbers read both ways."
    )
    encoding: str | None = _option(None, "Inputs", "NAME", "For text and CSV files that are not UTF-8: cp1251.")
    sheet: str | None = _option(None, "Inputs", "NAME", "For a workbook with several sheets.")
    exclude: Strings = _for_tables((), "Inputs", "COLUMN", "A column that is no feature; repeatable.", repeatable=True)
    group: Strings = _for_tables(
        (), "Inputs", "NAME=A,B,C", "Several columns are one part, as for one-hot columns; repeatable.", repeatable=True
    )
    background: Path | None = _for_tables(
        None, "Inputs", "FILE", "Reference rows for tables. Default: the input file.", role="record", path="always"
    )

    model: str | None = _recorded(
        None,
        "Model",
        "NAME",
        "A timm name, torchvision:NAME, a Hugging Face id or folder, a .pt2, .onnx or .joblib file, a boosted tree's "
        "own file, FILE.py:FUNCTION or openai:NAME. Default: resnet50 for images, DistilBERT SST-2 for text.",
        path="model",
    )
    revision: str | None = _recorded(
        None, "Model", "REV", "A hub model's commit or tag.", models="a model from the Hugging Face hub"
    )
    endpoint: str | None = _recorded(
        None, "Model", "URL", "An OpenAI-compatible server, such as http://localhost:8000/v1.", models=_SERVED
    )
    weights: Path | None = _recorded(
        None,
        "Model",
        "FILE",
        "Your checkpoint for an architecture.",
        path="always",
        models="a timm or torchvision architecture",
    )
    labels: Strings = _recorded(
        (), "Model", "FILE|A,B", "Class names in order: a file, or a list with commas.", path="if it exists"
    )
    scores: Scores | None = _option(None, "Model", "KIND", "The outputs are logits, probabilities, multilabel or raw.")
    output: str | None = _option(
        None,
        "Model",
        "NAME|INDEX",
        "Which of a network's several outputs holds the scores.",
        models="a .pt2 or .onnx model, or a torch module",
    )
    crop: Literal["model", "none"] = _option(
        "model", "Model", "KIND", "model (default) crops as the model's own steps do; none resizes the whole picture."
    )
    image_size: Annotated[int | tuple[int, int], BeforeValidator(_image_size)] | None = _option(
        None,
        "Model",
        "N|HxW",
        "The side of the model's picture, or its height and width. Default: the weights' own, or 224.",
        models="an image model that has no processor of its own",
    )
    mean: Channels | None = _option(None, "Model", "R,G,B", "Subtracted from pixels of 0 to 1.", models=_TORCH_IMAGES)
    std: Channels | None = _option(None, "Model", "R,G,B", "What they are then divided by.", models=_TORCH_IMAGES)

    method: MethodName | None = _option(
        None,
        "Method",
        "NAME",
        "rle (default), rle-paper, ime (default for tables), lime, shap, shap-bpt, ig, ih or random.",
        not_in=("evaluate",),
    )
    methods: Annotated[tuple[MethodName, ...], BeforeValidator(_split_commas)] = _of_run(
        ("rle", "rle-paper", "random"),
        "Method",
        "A,B",
        "The methods to compare. Default: rle,rle-paper,random.",
        min_length=1,
        not_in=("explain", "audit", "python"),
    )
    pair_checks: bool = _of_run(
        True, "Method", None, "Score pairs too, which takes a second seed's run.", not_in=("explain", "audit", "python")
    )
    # Each target has a result of its own, and is in that one's fingerprint.
    target: Strings = _recorded(
        (), "Method", "LABEL|INDEX", "The class to explain; repeatable. Default: the top class.", repeatable=True
    )
    against: str | None = _option(None, "Method", "LABEL|INDEX", "Explain why the target rather than this class.")
    answer: str | None = _option(
        None,
        "Method",
        "STRING",
        "A language model's answer to explain. Default: its own.",
        min_length=1,
        models=_WRITERS,
    )
    answer_column: str | None = _recorded(
        None, "Method", "NAME", "The column that has each row's answer.", models=_WRITERS
    )
    answer_tokens: Count | None = _option(
        None, "Method", "N", "The longest answer, in tokens. Default: 64.", ge=1, le=100_000, models=_WRITERS
    )
    permutations: Count | None = _option(
        None, "Method", "N", "The budget: at most N model calls for each explanation.", ge=1, le=limits.PERMUTATIONS
    )
    tolerance: float | None = _option(
        None, "Method", "ERROR", "Stop once every standard error is this small. 0 spends the whole budget.", ge=0
    )
    runs: Count = _option(
        1, "Method", "K", "Share the budget among K independent runs and report their agreement.", ge=1, le=100
    )
    grid: Count = _option(7, "Method", "N", "Cut pictures into N×N patches. Default: 7.", ge=2, le=limits.GRID)
    refine: float = _option(
        0.8,
        "Method",
        "SHARE",
        "The share of rle's budget for a picture's map, regions and checks. Default: 0.8; 0 leaves all to the grid.",
        ge=0,
        le=0.9,
    )
    unit: Unit = _option("auto", "Method", "UNIT", "Cut text by word, phrase, sentence or paragraph. Default: auto.")
    reference: Reference | None = _option(
        None, "Method", "FILL", "What ime puts for an absent patch (mean, blur, black, white) or word (delete, mask)."
    )
    steps: Count = _option(50, "Method", "N", "Integration steps of ig and ih. Default: 50.", ge=2, le=998)
    seed: Count = _option(0, "Method", "N", "Default: 0.", ge=0, lt=2**32 - 1)

    fail_on: Strings = _of_audit(
        (),
        "Audit",
        "NAME",
        "Exit 1 unless this word, phrase, pair, patch or column is tested and not confirmed; repeatable.",
        repeatable=True,
    )
    max_flip_rate: float | None = _of_audit(
        None, "Audit", "P", "Exit 1 if a confirmed finding flips more than this share, from 0 to 1.", ge=0, le=1
    )

    device: str = _of_run("auto", "Speed", "NAME", "cpu, cuda, mps, or several: cuda:0,cuda:1. Default: the fastest.")
    precision: Literal["auto", "float32", "bfloat16", "float16"] = _option(
        "auto", "Speed", "TYPE", "For perturbed copies: auto (default), float32, bfloat16 or float16."
    )
    threads: Count | None = _of_run(None, "Speed", "N", "For the model on a CPU. Default: every core.", ge=1, le=1024)
    batch_size: Count | None = _recorded(None, "Speed", "N", "Default: by device, halved when memory runs out.", ge=1)
    engine: Literal["auto", "torch"] = _recorded(
        "auto", "Speed", "NAME", "auto runs classifiers through OpenVINO on a CPU; torch never does."
    )
    concurrency: Count | None = _of_run(
        None, "Speed", "N", "Requests to a server at once. Default: 4.", ge=1, le=256, models=_SERVED
    )
    timeout: float | None = _of_run(
        None, "Speed", "SECONDS", "For one request to a server (default: 120), or one call of a function.", gt=0
    )
    shard: str | None = _of_run(
        None, "Speed", "I/N", "Take share I of N of the inputs, counted from 1.", not_in=("audit", "python")
    )
    scheduler: str | None = _of_run(
        None, "Speed", "ADDRESS", "Run on this Dask cluster.", not_in=("evaluate", "python")
    )

    out: Path = _of_run(Path("rle-out"), "Output", "DIR", "Default: rle-out.", path="always")
    pictures: bool = _of_run(True, "Output", None, "Draw the overlay and the relations.")
    picture_format: PictureFormat = _of_run("png", "Output", "FORMAT", "png (default), svg or pdf.")
    force: bool = _of_run(False, "Output", None, "Redo finished results.")
    dry_run: bool = _of_run(False, "Output", None, "List the work and its likely time.", not_in=("evaluate", "python"))
    # BaseModel has a method named json.
    json_lines: bool = _of_batch(False, "Output", None, "Print one JSON object a line.", alias="json")

    @field_serializer("column")
    def _one_column_as_its_name(self, value: tuple[str, ...]) -> str | list[str] | None:
        return list(value) if len(value) > 1 else next(iter(value), None)

    @field_serializer("image_size")
    def _image_size_as_typed(self, value: int | tuple[int, int] | None) -> int | str | None:
        return f"{value[0]}x{value[1]}" if isinstance(value, tuple) else value

    @field_validator("grid", mode="before")
    @classmethod
    def _read_square(cls, value: Any) -> Any:
        if isinstance(value, str) and (sides := re.fullmatch(r"(\d+)\s*[xX×]\s*(\d+)", value)):
            if sides[1] != sides[2]:
                raise ValueError("should be square, such as 7 or 7x7")
            return sides[1]
        return value

    @field_validator("endpoint", mode="wrap")
    @classmethod
    def _keep_origin(cls, value: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        """Validation would make it a plain string, which is trusted with the key."""
        return value if isinstance(value, EndpointFromConfig) else validate(value)

    @field_validator("encoding")
    @classmethod
    def _check_encoding(cls, value: str | None) -> str | None:
        try:
            "".encode(value or "utf-8")
        except (LookupError, ValueError):
            raise ValueError("should be an encoding's name, such as cp1251 or shift_jis") from None
        return value and value.lower()

    @field_validator("group")
    @classmethod
    def _check_groups(cls, value: tuple[str, ...]) -> tuple[str, ...]:
        if not all(re.fullmatch(r"[^=]*[^=\s][^=]*=.*\S.*", group) and group.isprintable() for group in value):
            raise ValueError("should be a name and its columns, such as colour=red,green,blue")
        return value

    @field_validator("shard")
    @classmethod
    def _check_shard(cls, value: str | None) -> str | None:
        share = re.fullmatch(r"(\d{1,9})/(\d{1,9})", value or "")
        if value is not None and not (share and 1 <= int(share[1]) <= int(share[2])):
            raise ValueError("should be I/N with I from 1 to N, such as 2/4")
        return value

    @field_validator("rows", "device", mode="before")
    @classmethod
    def _join_list(cls, value: Any) -> Any:
        return ",".join(map(str, value)) if isinstance(value, list | tuple) else value

    @field_validator("rows")
    @classmethod
    def _check_rows(cls, value: str | None) -> str | None:
        if value is not None and not all(1 <= first <= last for first, last in _row_ranges(value)):
            raise ValueError("should be rising ranges counted from 1, such as 1-10,25")
        return value

    @field_validator("device")
    @classmethod
    def _check_device(cls, value: str) -> str:
        devices = _split_commas(value)
        if not all(re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", device) for device in devices):
            raise ValueError("should be auto, cpu, mps, cuda or cuda:N, or several with commas")
        return ",".join(devices)

    @field_validator("mean", "std")
    @classmethod
    def _check_channels(cls, value: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if value is not None and (len(value) not in (1, 3) or not all(0 <= v <= 1 for v in value)):
            raise ValueError("should be one or three numbers from 0 to 1")
        return value

    @field_validator("std")
    @classmethod
    def _check_divisor(cls, value: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if value and 0 in value:
            raise ValueError("should be above 0")
        return value

    def replace(self, **changes: Any) -> "Settings":
        return self.model_copy(update=changes)

    @property
    def image_shape(self) -> tuple[int, int] | None:
        """--image-size as (height, width)."""
        if isinstance(self.image_size, int):
            return self.image_size, self.image_size
        return self.image_size

    @property
    def tag_columns(self) -> dict[str, str]:
        """The columns that say something of a row and are no part of it, by the record's keys."""
        return {key: name for key, name in (("id", self.id_column), ("label", self.label_column)) if name}

    def with_roles(self, *roles: str) -> dict[str, Any]:
        """The values, as JSON, of the options that have one of these roles."""
        values = self.model_dump(mode="json", by_alias=True)
        return {name: value for name, value in values.items() if OPTIONS[name].role in roles}

    def picked(self, rows: Sequence[Any]) -> list[tuple[int, Any]]:
        """The rows that --rows asks for, with their numbers."""
        ranges = _row_ranges(self.rows) if self.rows else [(1, len(rows))]
        if beyond := [first for first, _ in ranges if first > len(rows)]:
            raise InputError(f"has {len(rows)} rows, so there is no row {beyond[0]}")
        numbers = sorted({number for first, last in ranges for number in range(first, min(last, len(rows)) + 1)})
        return [(number, rows[number - 1]) for number in numbers]


_FIELDS: dict[str, Any] = {field.alias or name: field for name, field in Settings.model_fields.items()}
OPTIONS: dict[str, Option] = {name: field.json_schema_extra["option"] for name, field in _FIELDS.items()}
DEFAULTS = {name: field.default for name, field in _FIELDS.items()}


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"


def _row_ranges(spec: str) -> list[tuple[int, int]]:
    """'1-3,7' as [(1, 3), (7, 7)]. A piece that is no range becomes (0, 0)."""
    pieces = [re.fullmatch(r"(\d+)(?:\s*-\s*(\d+))?", piece) for piece in _split_commas(spec)]
    return [(int(p[1]), int(p[2] or p[1])) if p else (0, 0) for p in pieces]


def make_settings(
    values: dict[str, Any],
    origins: dict[str, str] | None = None,
    methods: Iterable[str] = (),
    modalities: Iterable[str] = (),
) -> Settings:
    """Validate options. `origins` says how to name each one in a message: a flag, or a line."""
    try:
        return Settings.model_validate(values, context={"methods": list(methods), "modalities": list(modalities)})
    except ValidationError as error:
        problem = error.errors()[0]
    key = str(problem["loc"][0])
    origin = (origins or {}).get(key, key)
    if problem["type"] == "extra_forbidden":
        raise UsageError(f"{origin} is not an option.{did_you_mean(key, OPTIONS)}")
    reason = re.sub(r"^(Value error, |Input |Tuple )|, unable to .*", "", problem["msg"])
    raise UsageError(f"{origin} {reason} (got {str(problem['input'])[:80]!r})")
