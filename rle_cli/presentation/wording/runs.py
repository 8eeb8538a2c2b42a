"""What is said about a run as a whole."""

from collections.abc import Mapping
from pathlib import Path

MODEL_CHANGED = "The model no longer answers as it did for the stored result. Each such result is made again."
MISSING_LETTERS = (
    "Some letters are in no font here, so the pictures show boxes; `rle report` uses your browser's fonts."
)


def tally_text(counts: Mapping[str, int]) -> str:
    """Such as "1,200 explained, 3 failed"."""
    return ", ".join(f"{count:,} {what}" for what, count in counts.items())


def closing_text(counts: Mapping[str, int], out: Path) -> str:
    """What came of a batch, and where its results are."""
    tally = tally_text(counts) or "No inputs in this share"
    return f"{tally}. Results are in {out}; `rle report {out}` makes one page of them."


def server_cost_text(requests: int, tokens: int) -> str:
    """What a dry run expects a server to be asked."""
    return (
        f"At most {requests:,} requests and roughly {tokens:,} tokens; the server was not asked. "
        "llama.cpp takes such a request for each of the answer's tokens"
    )


def evaluation_text(folder: Path) -> str:
    """How to read an evaluation's table, and where the rest is."""
    return f"Higher is better; ± is one standard error. Tables and pictures: {folder}"


def repeated_id_text(row_id: str) -> str:
    """For an export in which an id does not name one input."""
    return f"Some ids, such as {row_id!r}, belong to several inputs; `input` tells those apart."
