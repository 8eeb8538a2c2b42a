"""Each modality's editor."""

from rle_cli.analysis.audit.columns import ColumnEditor
from rle_cli.analysis.audit.editor import Editor
from rle_cli.analysis.audit.places import PlaceEditor
from rle_cli.analysis.audit.words import WordEditor
from rle_cli.settings import ModalityName

EDITORS: dict[ModalityName, Editor] = {"text": WordEditor(), "image": PlaceEditor(), "tabular": ColumnEditor()}
