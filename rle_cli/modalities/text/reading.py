"""Texts from files, their lines, a table's columns, the options or standard input."""

import json
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rle_cli import limits
from rle_cli.core import Example, Item, failed_item, path_name, sha256
from rle_cli.errors import InputError, UsageError, did_you_mean
from rle_cli.modalities.text.fields import Fields
from rle_cli.modalities.text.template import Template
from rle_cli.notices import Notice
from rle_cli.settings import Settings
from rle_cli.textfiles import decode, read_bytes, read_stream

Notices = tuple[Notice, ...]


class Reader:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._template = Template.read(settings.template) if settings.template else None
        if both := set(settings.column) & set(settings.fixed):
            raise UsageError(f"{min(both)!r} is both a --column and --fixed")
        if settings.answer_column and (settings.answer or not settings.column):
            raise UsageError("--answer-column goes with --column, and not with --answer")
        if settings.pair and (len(settings.pair) != len(settings.text) or settings.inputs):
            raise UsageError("give one --pair for each --text; for a file of pairs, give --column twice")

    def typed_items(self) -> list[Item]:
        settings = self._settings
        typed = zip(*(texts for texts in (settings.text, settings.pair) if texts), strict=True)
        items = [self._item(dict(zip(("text", "pair"), texts, strict=False))) for texts in dict.fromkeys(typed)]
        return items + (self._standard_input() if "-" in settings.inputs else [])

    def mapping_item(self, given: Mapping[str, str]) -> Item:
        if not all(isinstance(text, str) for entry in given.items() for text in entry):
            raise InputError("a dict should map the fields' names to their texts")
        return self._item(dict(given))

    def file_items(self, path: Path) -> list[Item]:
        name, settings = path_name(path), self._settings
        if settings.column:
            return self.row_items(path, name)
        if settings.lines:
            return self._lines(*decode(read_bytes(path, limits.TEXT_FILE_BYTES), settings.encoding), name)

        def read() -> Example[str | Fields]:
            data = read_bytes(path, limits.TEXT_FILE_BYTES)
            text, notices = decode(data, settings.encoding)
            return self._example({"text": text.strip()}, name, sha256(data), True, notices)

        return [Item(name, read)]

    def row_items(self, source: Any, name: str) -> list[Item]:
        """From a table's file, or a DataFrame."""
        from rle_cli.modalities.table.reading import read_columns

        settings, slots = self._settings, self._template.slots if self._template else []
        columns = list(dict.fromkeys(settings.column))
        is_lone = len(columns) == 1 and "text" in slots and columns[0] not in slots  # then {text} means that column
        fixed = tuple(
            dict.fromkeys(own for own in (*settings.fixed, *slots) if own not in columns + ["text"] * is_lone)
        )
        asked = list(dict.fromkeys([*columns, *fixed, *filter(None, [settings.answer_column])]))
        table, tags, notices = read_columns(source, asked, settings)
        answers = table[settings.answer_column].tolist() if settings.answer_column else [None] * len(table)
        # Two options cannot say which of their columns comes first, so the file does.
        table = table[[own for own in table if own in (*columns, *fixed)] if fixed else columns]
        rows = table.rename(columns={columns[0]: "text"} if is_lone else {}).to_dict("records")
        return [
            _with_answer(self._item(row, f"{name}#{number}", notices, fixed), answers[number - 1]).tagged(
                **tags[number - 1]
            )
            for number, row in settings.picked(rows)
        ]

    def _standard_input(self) -> list[Item]:
        try:
            text, notices = decode(read_stream(sys.stdin.buffer, limits.TEXT_FILE_BYTES), self._settings.encoding)
            if not text.strip():
                raise InputError("is empty")
            return (
                self._lines(text, notices, None)
                if self._settings.lines
                else [self._item({"text": text.strip()}, None, notices)]
            )
        except InputError as error:
            return [failed_item("standard input", error)]

    def _lines(self, text: str, notices: Notices, name: str | None) -> list[Item]:
        if text.rstrip().count("\n") >= limits.INPUTS:
            raise InputError(f"has over {limits.INPUTS:,} lines, the limit for one file")
        lines = [(number, line.strip()) for number, line in self._settings.picked(text.split("\n", limits.INPUTS))]
        items = [self._item({"text": line}, name and f"{name}:{number}", notices) for number, line in lines if line]
        if not items:
            raise InputError("has no text to explain: it is empty")
        return items

    def _item(
        self, texts: dict[str, str], name: str | None = None, notices: Notices = (), fixed: tuple[str, ...] = ()
    ) -> Item:
        """A text with no file of its own is named by its own words."""
        texts = {field: text.encode(errors="replace").decode() for field, text in texts.items()}  # as a shell may pass
        joined = " | ".join(texts.values())
        checksum = sha256(joined.encode())
        label = name or (joined if len(joined) <= 200 else f"{joined[:180]}… {checksum[:8]}")
        return Item(label, lambda: self._example(texts, label, checksum, name is not None, notices, fixed))

    def _example(
        self,
        texts: dict[str, str],
        name: str,
        checksum: str,
        is_path: bool,
        notices: Notices,
        fixed: tuple[str, ...] = (),
    ) -> Example[str | Fields]:
        fixed, template = fixed or self._settings.fixed, self._template
        self._check_names(list(texts), fixed)
        if len(texts) == 1 and not (template or fixed):
            return Example(name, "text", checksum, _checked(*texts.values()), is_path, notices=notices)
        _checked("".join(texts.values()))
        fields = Fields({field: text if text.strip() else "" for field, text in texts.items()}, fixed, template)
        if not fields.free:
            raise InputError("has no text to explain: all but its fixed text is empty")
        checksum = sha256(json.dumps([texts, fixed, template and template.text]).encode())
        return Example(name, "text", checksum, fields, is_path, notices=notices)

    def _check_names(self, names: list[str], fixed: tuple[str, ...]) -> None:
        slots = self._template.slots if self._template else names
        for slot in (*slots, *fixed):
            if slot not in names:
                option, listed = "--fixed" if slot in fixed else "--template", ", ".join(map(repr, names))
                raise UsageError(f"{option} names {slot!r}, but the input has {listed}.{did_you_mean(slot, names)}")
        if unused := [name for name in names if name not in slots]:
            raise UsageError(f"--template has no slot {{{unused[0]}}}, so the model would never see that text")


def _with_answer(item: Item, answer: str | None) -> Item:
    def read() -> Example:
        example = item.read()
        if not answer:
            raise InputError("has an empty cell in --answer-column")
        return replace(example, answer=answer, sha256=sha256(f"{example.sha256}{answer}".encode()))

    return item if answer is None else Item(item.name, read)


def _checked(text: str) -> str:
    if len(text) > limits.TEXT_CHARACTERS:
        raise InputError(
            f"has over {limits.TEXT_CHARACTERS:,} characters, the limit for one text; --lines explains each line"
        )
    if not text.strip():
        raise InputError("has no text to explain: it is empty")
    return text
