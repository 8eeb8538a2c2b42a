"""A language model's peak memory on a context of about 2,000 tokens, at two budgets."""

import tempfile

from benchmarks.reporting import run_rle

CONTEXT = " ".join(f"Boat {number} leaves the north pier at noon." for number in range(165))
OPTIONS = ("--model", "HuggingFaceTB/SmolLM2-135M-Instruct", "--template", "{text} When does boat 7 leave?")


def main() -> None:
    for budget in (10, 30):
        with tempfile.TemporaryDirectory() as out:
            cost = run_rle(
                "explain", "--text", CONTEXT, *OPTIONS, "--answer", "At noon", "--permutations", budget, "--out", out
            )
        print(f"{budget} calls: {cost}", flush=True)


if __name__ == "__main__":
    main()
