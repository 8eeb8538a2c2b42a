"""The names in an output folder, and the order in which names are listed."""

import re

RECORD_FILE = "explanation.json"
MANIFEST_FILE = "manifest.jsonl"
REPORT_FILE = "report.html"
# In each folder that rle fills: the SHA-256 of every file that it wrote there.
CHECKSUMS_FILE = ".rle-checksums.json"
WORK_FOLDER = ".rle"


def evaluation_folder(shard: str | None) -> str:
    """`evaluation`, or `evaluation-2-4` for --shard 2/4."""
    if shard is None:
        return "evaluation"
    return f"evaluation-{shard.replace('/', '-')}"


def natural_order(name: str) -> tuple[list[str | int], str]:
    """A sort key by which "2" comes before "10"."""
    pieces: list[str | int] = list(re.split(r"(\d{1,99})", name))
    pieces[1::2] = [int(digits) for digits in pieces[1::2]]
    return pieces, name
