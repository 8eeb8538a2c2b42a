"""Running a converted network on the CPU."""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import openvino

from rle_cli.core import Advance, Array
from rle_cli.modalities.image.mosaic import Mosaic
from rle_cli.models.engines.batching import by_length
from rle_cli.models.engines.devices import usable_cores

_HINTS = {"float32": "f32", "bfloat16": "bf16"}
_MOST_STREAMS = 32
_TOKENS_IN_A_REQUEST = 320  # with fewer, fetching the weights takes longer than the arithmetic


class OpenVinoEngine:
    """One request at a time on each core, which beats sharing a batch among the cores. No request mixes two
    inputs' copies, so a result does not depend on what runs beside it."""

    name = "openvino"
    jobs_at_once = 3  # so that the cores have work while an input is fitted and drawn

    def __init__(self, converted: Any, precision: str = "float32", threads: int | None = None) -> None:
        threads = threads or usable_cores()
        streams = min(threads, _MOST_STREAMS)
        options = {
            "INFERENCE_PRECISION_HINT": _HINTS[precision],  # without it, some processors silently drop to 16 bits
            "ENABLE_CPU_PINNING": False,
            "NUM_STREAMS": streams,
            "INFERENCE_NUM_THREADS": threads,
        }
        self._compiled = openvino.Core().compile_model(converted, "CPU", options)
        # Twice the streams, so that the next input is ready when a core comes free.
        self._feeders = ThreadPoolExecutor(2 * streams)
        self._per_thread = threading.local()

    def outputs(self, build: Callable[[Any], Array], keys: Iterable[Any]) -> Iterator[Array]:
        """For each key, the network's output on `build(key)`."""

        def infer(key: Any) -> Array:
            if not hasattr(self._per_thread, "request"):
                self._per_thread.request = self._compiled.create_infer_request()
            self._per_thread.request.start_async({0: build(key)})
            self._per_thread.request.wait()
            return self._per_thread.request.get_output_tensor(0).data.copy()

        return self._feeders.map(infer, keys)


class OpenVinoPictures(OpenVinoEngine):
    """One picture in each request."""

    def predict(self, pictures: Mosaic | Array, advance: Advance) -> Array:
        """(m, H, W, 3) -> (m, classes)."""
        rows = []
        for output in self.outputs(lambda row: np.asarray(pictures[row : row + 1]), range(len(pictures))):
            rows.append(output[0])
            advance(1)
        return np.array(rows)


class OpenVinoTexts(OpenVinoEngine):
    """Texts of one length in each request."""

    def predict(self, encoded: list[Array], advance: Advance) -> Array:
        """(m, classes) for m arrays of (fields, tokens)."""
        requests = []
        for length, rows in by_length(encoded).items():
            count = np.clip(len(rows) * length // _TOKENS_IN_A_REQUEST, 1, len(rows))
            requests += np.array_split(rows, count)
        # The largest first, so that no core is left alone with one at the end.
        requests.sort(key=lambda rows: len(rows) * encoded[rows[0]].size, reverse=True)
        outputs = []
        for output in self.outputs(lambda rows: np.stack([encoded[row] for row in rows]), requests):
            outputs.append(output)
            advance(len(output))
        order = np.concatenate(requests).argsort()
        return np.vstack(outputs)[order]
