"""Each modality's editor."""

from rle_cli.audit.editor import Editor
from rle_cli.audit.image import ImageEditor
from rle_cli.audit.table import TableEditor
from rle_cli.audit.text import TextEditor

EDITORS: dict[str, Editor] = {"text": TextEditor(), "image": ImageEditor(), "tabular": TableEditor()}
