"""Jobs of any size for the trivial models, on inputs made for the purpose."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.reporting import SAMPLES, Cost, run_rle

TRIVIAL = Path(__file__).with_name("trivial.py")
WORDS = ["the", "film", "was", "not", "bad", "good", "dull", "but", "very", "long", "cast", "and"]
TABLE_ROWS = 1000


class Jobs:
    """Every input differs from the others, so that no cache flatters a batch."""

    def __init__(self, folder: Path) -> None:
        self._folder, self._rng = folder, np.random.default_rng(0)

    def texts(self, count: int, *options: object, words: int = 8) -> Cost:
        path = self._folder / "texts.txt"
        lines = (" ".join(self._rng.choice(WORDS, words, replace=words > len(WORDS))) for _ in range(count))
        path.write_text("\n".join(lines))
        return self._explain("text", path, "--lines", *options)

    def photos(self, count: int, *options: object, size: tuple[int, int] = (600, 400)) -> Cost:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        with Image.open(SAMPLES / "coffee.jpg") as photo:
            for number in range(count):
                photo.rotate(360 * number / count).resize(size).save(folder / f"{number}.jpg")
        return self._explain("image", folder, *options)

    def photo_with_regions(self, count: int) -> Cost:
        """Its regions are so many runs of the cells of a 16 × 15 grid."""
        path = self._folder / "labels.png"
        cells = (1 + np.arange(240) * count // 240).reshape(16, 15).astype(np.uint8)
        Image.fromarray(cells).resize((600, 400), Image.Resampling.NEAREST).save(path)
        return self.photos(1, "--regions", path)

    def rows(self, count: int, *options: object, columns: int = 20) -> Cost:
        """The first rows of a table that is its own background."""
        path = self._folder / "table.csv"
        pd.DataFrame(self._rng.normal(size=(TABLE_ROWS, columns))).add_prefix("x").to_csv(path, index=False)
        return self._explain("table", path, "--rows", f"1-{count}", *options)

    def _explain(self, function: str, *arguments: object) -> Cost:
        with tempfile.TemporaryDirectory(dir=self._folder) as out:
            return run_rle("explain", *arguments, "--model", f"{TRIVIAL}:{function}", "--out", out)


@contextlib.contextmanager
def trivial_jobs() -> Iterator[Jobs]:
    with tempfile.TemporaryDirectory() as folder:
        yield Jobs(Path(folder))
