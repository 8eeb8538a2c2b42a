"""Measurements behind docs/benchmarks.md. Run each as `python -m benchmarks.NAME`."""

import rle_cli  # noqa: F401  (switches telemetry off before any other library loads)
