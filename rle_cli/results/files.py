"""A result as the files of its folder, and back."""

import csv
import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from PIL import Image

from rle_cli.errors import InputError, cause
from rle_cli.folders import RECORD_FILE
from rle_cli.modalities.base import MODALITIES
from rle_cli.plaintext import spreadsheet_cell
from rle_cli.results.graph import relation_graph
from rle_cli.results.record import Record, dump_record, parse_record
from rle_cli.results.result import Result
from rle_cli.results.witness import WITNESS_FILE, Witness

# Kept out of the record, so that a rerun writes the same explanation.json byte for byte.
TIMING_FILE = "timing.json"


def csv_bytes(rows: Iterable[Iterable[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(
        [spreadsheet_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    data = text.getvalue()
    return data.encode("ascii" if data.isascii() else "utf-8-sig")  # Excel needs the mark


def data_files(result: Result) -> dict[str, bytes]:
    """Everything but the drawn pictures."""
    record = result.record
    errors: list[Any] = record.stderr or [None] * len(record.parts)
    files = {
        RECORD_FILE: dump_record(record).encode(),
        TIMING_FILE: json.dumps({"seconds": round(result.seconds, 3)}).encode(),
        "attributions.csv": csv_bytes(
            [("part", "attribution", "stderr"), *zip(record.parts, record.attributions, errors, strict=True)]
        ),
    }
    if record.relations is not None:
        rows = ([name, *row] for name, row in zip(record.parts, record.relations, strict=True))
        files["relations.csv"] = csv_bytes([["part", *record.parts], *rows])
        files["relations.graphml"] = _written(lambda to: nx.write_graphml_xml(relation_graph(record), to))
    if (picture := result.picture) is not None:
        files["input.png"] = _written(lambda to: Image.fromarray(picture).save(to, "PNG"))
    if (heatmap := result.heatmap) is not None:
        files["heatmap.npy"] = _written(lambda to: np.save(to, heatmap))
    if (regions := result.regions) is not None:
        files["regions.npy"] = _written(lambda to: np.save(to, regions.astype(np.int8)))
    if result.samples:
        files["samples.npz"] = _written(lambda to: np.savez_compressed(to, allow_pickle=False, **result.samples))
    if result.witness:
        files[WITNESS_FILE] = result.witness.model_dump_json().encode()
    return files


def _written(write: Any) -> bytes:
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def read_record(folder: Path) -> Record:
    try:
        return parse_record((folder / RECORD_FILE).read_bytes())
    except OSError as error:
        raise InputError(f"{folder / RECORD_FILE} cannot be read: {cause(error)}") from error
    except InputError as error:
        raise InputError(f"{folder / RECORD_FILE} {error}") from error


def read_result(folder: Path) -> Result:
    record = read_record(folder)
    try:
        picture = heatmap = None
        if MODALITIES[record.modality].has_picture:
            with Image.open(folder / "input.png", formats=["PNG"]) as image:
                picture = np.array(image.convert("RGB"))
            heatmap = np.load(folder / "heatmap.npy")
        regions = np.load(folder / "regions.npy") if record.regions else None
        if regions is not None and np.unique(regions).tolist() != list(range(len(record.regions or ()))):
            raise ValueError("regions.npy does not hold the record's regions")
        samples = {}
        if (folder / "samples.npz").exists():
            with np.load(folder / "samples.npz") as stored:
                samples = dict(stored)
        witness = None
        if (folder / WITNESS_FILE).exists():
            witness = Witness.model_validate_json((folder / WITNESS_FILE).read_bytes())
        timing = folder / TIMING_FILE
        seconds = json.loads(timing.read_bytes())["seconds"] if timing.exists() else 0.0
    except (OSError, ValueError, EOFError, KeyError, zipfile.BadZipFile) as error:
        raise InputError(f"{folder} is incomplete or damaged: {cause(error)}") from error
    return Result(record, picture, heatmap, samples, seconds, regions, witness)
