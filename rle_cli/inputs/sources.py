"""Everything that a run was given, as items for a model."""

import sys
from typing import Any

from rle_cli import limits
from rle_cli.errors import InputError, UsageError
from rle_cli.inputs.finding import Found, find_files
from rle_cli.inputs.items import Item, failed_item, image_item, path_name, text_file_item, text_item
from rle_cli.schema import Schema
from rle_cli.settings import Modality, Settings, row_ranges
from rle_cli.textfiles import decode, read_bytes, read_stream


class Sources:
    def __init__(self, settings: Settings, background: Any = None) -> None:
        if not settings.inputs and not settings.text:
            raise UsageError("nothing to explain: give a file, a folder, --text STRING, or - for standard input")
        self._settings, self._background = settings, background
        self._files = find_files(settings)
        self._texts = [text_item(text) for text in dict.fromkeys(settings.text)]
        if "-" in settings.inputs:
            self._texts += self._standard_input()

    def modalities(self) -> list[Modality]:
        """What the inputs are. Tables met in a folder count only when nothing else is there."""
        if self._settings.modality:
            return [self._settings.modality]
        kinds = {file.modality for file in self._files if file.named or file.modality != "tabular"}
        kinds |= {"text"} if self._texts else set()
        ordered: list[Modality] = [kind for kind in ("image", "text", "tabular") if kind in kinds]
        return ordered or [file.modality for file in self._files if file.modality][:1]

    def has_files(self) -> bool:
        return any(file.problem is None for file in self._files)

    def items(self, modality: Modality, schema: Schema, only: bool) -> list[Item]:
        """The items for one model. The `only` model of a run also takes files of unknown kind."""
        items = list(self._texts) if modality == "text" else []
        background = None
        if modality == "tabular":
            from rle_cli.inputs.tables import read_background

            background = read_background(self._background, self._settings, schema)
        for file in self._files:
            if file.problem is None and (file.modality == modality or (only and file.modality is None)):
                try:
                    items += self._read(file, modality, schema, background)
                except InputError as error:
                    items.append(failed_item(path_name(file.path), error))
        return items

    def unusable(self, modalities: list[Modality]) -> list[Item]:
        """Inputs that were asked for by name and that no model of this run takes."""
        taken = " or ".join(modalities)
        problems = [
            (item.name, f"is text, but this run takes {taken} input")
            for item in self._texts
            if "text" not in modalities
        ]
        for file in self._files:
            if file.problem:
                problems.append((path_name(file.path), file.problem))
            elif file.modality is None and len(modalities) != 1:
                problems.append((path_name(file.path), "is of a kind that its name does not tell; give --modality"))
            elif file.named and file.modality not in (None, *modalities):
                problems.append((path_name(file.path), f"is {file.modality} input, but this run takes {taken} input"))
        return [failed_item(name, InputError(problem)) for name, problem in problems]

    def passed_over(self, modalities: list[Modality]) -> int:
        return sum(not file.named and file.modality not in modalities for file in self._files)

    def _read(self, file: Found, modality: Modality, schema: Schema, background: Any) -> list[Item]:
        settings, name = self._settings, path_name(file.path)
        if modality == "image":
            return [image_item(file.path)]
        if modality == "text" and not settings.column:
            if not settings.lines:
                return [text_file_item(file.path, settings.encoding)]
            return self._lines(*decode(read_bytes(file.path, limits.TEXT_FILE_BYTES), settings.encoding), name)
        from rle_cli.inputs import tables

        if modality == "text":
            cells, notes = tables.read_column(file.path, settings.column or "", settings)
            return [text_item(cell, f"{name}#{number}", notes) for number, cell in self._picked(cells)]
        rows = tables.row_items(name, tables.read_table(file.path, settings, schema), background, schema, settings)
        return [row for _, row in self._picked(rows)]

    def _standard_input(self) -> list[Item]:
        try:
            text, notes = decode(read_stream(sys.stdin.buffer, limits.TEXT_FILE_BYTES), self._settings.encoding)
            if not text.strip():
                raise InputError("is empty")
            return self._lines(text, notes, None) if self._settings.lines else [text_item(text.strip(), None, notes)]
        except InputError as error:
            return [failed_item("standard input", error)]

    def _lines(self, text: str, notes: tuple[str, ...], name: str | None) -> list[Item]:
        if text.rstrip().count("\n") >= limits.INPUTS:
            raise InputError(f"has over {limits.INPUTS:,} lines, the limit for one file")
        items = [
            text_item(line.strip(), name and f"{name}:{number}", notes)
            for number, line in self._picked(text.split("\n", limits.INPUTS))
            if line.strip()
        ]
        if not items:
            raise InputError("has no text to explain: it is empty")
        return items

    def _picked(self, rows: list[Any]) -> list[tuple[int, Any]]:
        """The rows that --rows asks for, with their numbers."""
        ranges = row_ranges(self._settings.rows) if self._settings.rows else [(1, len(rows))]
        if beyond := [first for first, _ in ranges if first > len(rows)]:
            raise InputError(f"has {len(rows)} rows, so there is no row {beyond[0]}")
        numbers = sorted({number for first, last in ranges for number in range(first, min(last, len(rows)) + 1)})
        return [(number, rows[number - 1]) for number in numbers]
