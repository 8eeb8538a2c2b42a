"""explanation.json. The published JSON Schema is made from these classes."""

import json
from typing import Any, Literal, Self, cast

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from rle_cli import __version__
from rle_cli.core import Geometry
from rle_cli.errors import InputError
from rle_cli.notices import Code, Notice
from rle_cli.results.upgrade import with_later_keys
from rle_cli.settings import ModalityName, Scale, Scores

FORMAT = 1
Matrix = list[list[float]]
Relation = Literal["adjacent", "together"]


class _Frozen(BaseModel):
    # Later releases may add keys within a format; they are kept, not refused.
    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False, use_attribute_docstrings=True)


class Target(_Frozen):
    index: int
    label: str


class Pair(_Frozen):
    parts: tuple[int, int]
    """Indices into `parts`. For a directed pair, in the order that has the effect."""
    kind: Relation
    value: float
    stderr: float | None
    directed: bool = False
    """Whether the two orders differ by more than noise."""


class Interaction(_Frozen):
    of: Literal["parts", "regions"]
    members: list[int] = Field(min_length=2)
    kind: Relation
    value: float
    """For a pair that counts together, the whole of f(both) − f(one) − f(other) + f(neither)."""
    stderr: float | None
    in_input: bool | None = None
    """For words side by side: whether the text has them so. If not, it is about texts that would."""


class Region(_Frozen):
    name: str
    area: float
    """Its share of the picture."""
    effect: float
    """What its being present adds to `output`, on average over which others are."""
    stderr: float


class CheckedEdit(_Frozen):
    edit: Literal["remove", "keep"]
    of: Literal["parts", "regions"]
    members: list[int]
    prediction: float
    top_class: Target
    found: bool
    """False where no edit did what was sought, and this is the widest that was tried."""
    fill: tuple[int, int, int] | None = None
    """The colour that stood for what was taken out of a picture."""
    text: str | None = None
    """The edited text."""
    field_texts: dict[str, str] | None = None
    """Each of several fields, as edited."""
    values: list[str] | None = None
    """The edited row's cells."""


class AnswerSentence(_Frozen):
    text: str
    prediction: float
    """Its log-probability after the sentences before it."""
    attributions: list[float]
    stderr: list[float] | None
    interactions: list[Interaction]


class ModelUsed(_Frozen):
    name: str
    revision: str
    """The hub's commit, or the SHA-256 of the model's files."""
    scores: Scores
    preprocessing: dict[str, Any]


class Environment(_Frozen):
    engine: str
    device: str
    precision: str
    """Of the perturbed copies. A classifier's `prediction` and `checks` are always in float32."""
    versions: dict[str, str]


class Record(_Frozen):
    """One explanation of one input for one target."""

    # A stored record may lack `geometry`, which is then worked out on reading.
    model_config = ConfigDict(json_schema_extra=lambda schema: schema["required"].remove("geometry"))

    format: Literal[1] = 1
    input: str
    """The file's path, FILE:LINE, FILE#ROW, or the text itself."""
    input_sha256: str
    id: str | None = None
    """From --id-column."""
    label: str | None = None
    """The true class, as --label-column or --label-from-folder gives it."""
    modality: ModalityName
    method: str
    method_revision: int = 1
    """Raised whenever the method's numbers change."""
    seed: int
    target: Target
    requested_target: str | None = None
    """--target as given; null for the top class."""
    against: Target | None = None
    """With --against: the class that the target is set against."""
    top_class: Target
    prediction: float
    """The target's probability, raw output or an answer's log-probability, on the untouched input."""
    scale: Scale
    """The unit of `output`, `baseline`, the attributions and the relations."""
    output: float
    """The prediction on `scale`."""
    parts: list[str] = Field(min_length=1)
    geometry: Geometry = Field(discriminator="kind")
    attributions: list[float]
    stderr: list[float] | None = None
    relation: Relation | None = None
    """What `relations` measures: being adjacent, or being present together."""
    relations: Matrix | None = None
    """Symmetric: pair effects, with own effects on the diagonal (zero for rle-paper)."""
    relations_stderr: Matrix | None = None
    relations_shrinkage: Matrix | None = None
    """rle: the factor by which a pair and its error were pulled toward zero; 0 for a pair that was not tried."""
    directed: Matrix | None = None
    """rle on text: the effect of the row's part standing directly before the column's."""
    directed_stderr: Matrix | None = None
    together: Matrix | None = None
    """rle on text: the effect of both parts being present."""
    together_stderr: Matrix | None = None
    together_parts: list[int] | None = None
    """In a long text, the parts whose cells in `together` were estimated; the others hold 0."""
    interactions: list[Interaction] = []
    """Those above the noise, strongest first; for a method without errors, the strongest."""
    pairs: list[Pair] = []
    """The pairs of parts among them, kind by kind, with the values of their cells in the matrices."""
    groups: list[list[int]] = []
    """Communities of parts in the graph of `pairs`."""
    regions: list[Region] | None = None
    """Of a picture; the last is the rest of it. regions.npy gives each pixel's index here."""
    regions_fidelity: float | None = None
    """Leave-one-out R² of the regions' effects and pairs."""
    checks: list[CheckedEdit] = []
    """Edits that were really sent to the model."""
    summary: str | None = None
    baseline: float | None = None
    """The output with no part present. With the attributions it adds up to `output`."""
    completeness_gap: float | None = None
    """Gradient methods: `baseline + sum(attributions) - output`, the integration error."""
    exact: bool = False
    """Whether every coalition was evaluated."""
    algorithm: str | None = None
    """For ime, and rle on text: how the attributions were found. enumeration and trees are exact; proxy and walks
    are sampled."""
    fidelity: float | None = None
    """R² of the surrogate on samples that its fit did not see."""
    agreement: dict[str, float | None] | None = None
    """With --runs: the mean correlation between runs, of `attributions` and of `relations`."""
    signal: bool = True
    """False when the output did not move, or nothing in the fit stood above noise."""
    model_calls: int
    model_tokens: int | None = None
    """For a language model: the tokens that it read, less those that it could reuse."""
    answer: str | None = None
    """For a language model: the text whose log-probability is explained."""
    answer_sentences: list[AnswerSentence] | None = None
    """For an answer of several sentences: each one's own explanation."""
    order_range: float | None = None
    """rle on text: how far the score moved over the shuffles, from lowest to highest."""
    warnings: list[str] = []
    warning_codes: list[str] = []
    """One for each warning. Codes keep their meaning; the wording may change."""
    text: str | None = None
    """The text as the model saw it; of several fields with no template, one a line."""
    fields: list[str] | None = None
    """For several fields: each part's field."""
    field_texts: dict[str, str] | None = None
    """For several fields: each one's text, fixed ones too, in the order in which the model got them."""
    spans: list[tuple[int, int]] | None = None
    """Each part's start and end in `text`, in code points."""
    values: list[str] | None = None
    """A table row's cells."""
    model: ModelUsed
    settings: dict[str, Any]
    environment: Environment
    fingerprint: str
    """A hash of the input, the model and the settings that decide the result."""

    @property
    def notices(self) -> list[Notice]:
        return [Notice(cast(Code, code), text) for code, text in zip(self.warning_codes, self.warnings, strict=False)]

    @property
    def picture_names(self) -> list[str]:
        return ["overlay", "relations"] if self.relations else ["overlay"]

    def pair_matrices(self) -> list[tuple[Relation, Matrix, Matrix | None]]:
        """Each kind of pair that the record holds, with its values and errors."""
        families = [
            (self.relation, self.relations, self.relations_stderr),
            ("together", self.together, self.together_stderr),
        ]
        return [family for family in families if family[0] and family[1]]  # type: ignore[misc]

    @model_validator(mode="after")
    def _check_shapes(self) -> Self:
        n = len(self.parts)
        matrices = [self.relations, self.relations_stderr, self.relations_shrinkage]
        matrices += [self.directed, self.directed_stderr, self.together, self.together_stderr]
        vectors: list[Any] = [self.attributions, self.stderr, self.spans, self.fields, self.values, *matrices]
        vectors += [row for matrix in matrices for row in matrix or ()]
        vectors += [vector for one in self.answer_sentences or () for vector in (one.attributions, one.stderr)]
        if self.geometry.n != n or any(vector is not None and len(vector) != n for vector in vectors):
            raise ValueError(f"every list should have one entry for each of the {n} parts")
        counts = {"parts": n, "regions": len(self.regions or ())}
        named = [
            ("parts", members)
            for members in (*(pair.parts for pair in self.pairs), *self.groups, self.together_parts or ())
        ]
        named += [(one.of, one.members) for one in self.interactions] + [(one.of, one.members) for one in self.checks]
        if any(not 0 <= member < counts[of] for of, members in named for member in members):
            raise ValueError("a pair, group or check names a part that does not exist")
        return self


def dump_record(record: Record) -> str:
    """One key a line, which keeps an archived result readable in a line diff."""
    fields = record.model_dump(mode="json").items()
    lines = (f"  {json.dumps(key)}: {json.dumps(value, separators=(',', ':'))}" for key, value in fields)
    return "{\n" + ",\n".join(lines) + "\n}\n"


def parse_record(data: bytes) -> Record:
    try:
        fields = json.loads(data)
        if isinstance(fields, dict) and isinstance(fields.get("format"), int) and fields["format"] > FORMAT:
            raise InputError(
                f"has format {fields['format']}, and rle {__version__} reads up to format {FORMAT}; upgrade rle"
            )
        return Record.model_validate(with_later_keys(fields))
    except ValidationError as error:
        problem = error.errors()[0]
        raise InputError(f"is not an rle record ({'.'.join(map(str, problem['loc']))}: {problem['msg']})") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"is damaged ({error})") from error
