"""The comparison of two runs, which lives in `rle_cli.diff`."""

from rle_cli.diff import compare_runs

__all__ = ["compare_runs"]
