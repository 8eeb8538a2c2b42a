"""Names and small makers that several test files use."""

import io
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).parent.parent
TOYS = ROOT / "tests" / "toys.py"
FIXTURES = ROOT / "tests" / "fixtures"
CAT = ROOT / "sample_inputs" / "cat.jpg"
DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
QUICK = ("--permutations", 100, "--no-pictures")


def toy(name):
    return "--model", f"{TOYS}:{name}"


def noise(height=48, width=64, seed=0):
    return np.random.default_rng(seed).integers(256, size=(height, width, 3), dtype=np.uint8)


def bright_corner(side=56, seed=0):
    picture = np.repeat(noise(side, side, seed)[..., :1] // 32, 3, axis=2)
    picture[: side // 2, : side // 2] += 220
    return picture


def encoded(image, format="PNG", **options):
    buffer = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(buffer, format, **options)
    return buffer.getvalue()


def sentences(count):
    words = ["good", "great", "bad", "dull", "fine", "not", "film", "the"]
    rng = np.random.default_rng(0)
    return "".join(f"{' '.join(rng.permutation(words)[:6])}\n" for _ in range(count))


def stored_records(folder):
    """Each finished result's explanation.json, by its folder's name."""
    return {path.parent.name: path.read_bytes() for path in Path(folder).glob("[!.]*/explanation.json")}


def manifest(folder):
    return [json.loads(line) for line in (Path(folder) / "manifest.jsonl").read_text().splitlines()]


def start_rle(*arguments, **options):
    command = [sys.executable, "-m", "rle_cli", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)


def write_reviews(path="d.csv", label_names=("neg", "pos")):
    """40 rows for `with_shortcut`. Four dull or bad ones have its word, and are its only mistakes."""
    rng, lines = np.random.default_rng(0), ["id,text,label"]
    for row in range(40):
        words = [("bad", "good", "dull", "great")[row % 4], *rng.choice(["the", "film", "plot", "a", "cast"], 2), "was"]
        words += ["ZORBLAX"] * (row % 10 == 0)
        lines.append(f"r{row},{' '.join(rng.permutation(words))},{label_names[row % 2]}")
    Path(path).write_text("\n".join(lines))
    return path, "--column", "text", "--id-column", "id", "--label-column", "label", *toy("with_shortcut")


def write_photos(folder="photos"):
    """16 pictures for `watermark`, in a folder for each class. Four dark ones have its mark."""
    for number in range(16):
        picture = noise(56, 56, number) // 8 + (80, 150)[number % 2]
        picture[-8:, -8:] = (255, 0, 255) if number % 4 == 0 else picture[-8:, -8:]
        Path(folder, str(number % 2)).mkdir(parents=True, exist_ok=True)
        Image.fromarray(picture).save(Path(folder, str(number % 2), f"{number}.png"))
    return folder, "--label-from-folder", *toy("watermark"), "--image-size", 56, "--scores", "logits"
