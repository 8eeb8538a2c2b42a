import resource
from pathlib import Path

import pytest

from tests.support import CAT, start_rle, toy

pytestmark = pytest.mark.slow

ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{k}: &a{k} [{', '.join([f'*a{k - 1}'] * 9)}]\n" for k in range(1, 30))


def cap_memory():
    resource.setrlimit(resource.RLIMIT_AS, (4 * 2**30, 4 * 2**30))


@pytest.mark.parametrize(
    ("arguments", "content", "status", "message"),
    [
        ((CAT, "--grid", 200), "", 2, "--grid should be less than or equal to 28"),
        ((CAT, "--permutations", 10**9), "", 2, "less than or equal to 1000000"),
        ((CAT, "--permutations", 10**6, *toy("corner")), "", 2, "limit of 100,000"),
        ((CAT, "--permutations", 10**5, "--grid", 28, *toy("corner")), "", 2, "--permutations 12755 or fewer"),
        (("given.txt",), 2 * 2**30, 1, "limit of 100 MB"),
        (("given.txt", *toy("sentiment")), "word " * 300_000, 1, "1,000,000 characters"),
        (("given.txt", *toy("sentiment"), "--unit", "word"), "word " * 700, 1, "limit is 600"),
        (
            ("given.txt", *toy("linear"), "--modality", "tabular"),
            (",".join(map(str, range(1001))) + "\n") * 3,
            1,
            "limit is 1,000",
        ),
        (("--config", "given.txt"), ALIASES, 2, "line 2: a1 takes a value or a flat list"),
        (("--config", "given.txt"), "text: " + "[" * 5000, 2, "limit of 8 levels"),
        (("--config", "given.txt"), 2 * 2**30, 2, "limit of 1 MB"),
    ],
    ids=[
        "grid",
        "budget",
        "fitted-budget",
        "cells",
        "text-file",
        "text",
        "words",
        "columns",
        "aliases",
        "nesting",
        "config",
    ],
)
def test_input_past_a_limit_is_refused_under_a_memory_cap(arguments, content, status, message):
    with Path("given.txt").open("w") as file:
        file.truncate(content) if isinstance(content, int) else file.write(content)
    process = start_rle("explain", *arguments, preexec_fn=cap_memory)
    _, errors = process.communicate()
    assert (process.returncode, message in errors) == (status, True), errors
