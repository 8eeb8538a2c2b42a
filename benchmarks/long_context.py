"""One fact among 200 sentences, explained at the default budget on a real language model."""

import time

import numpy as np

import rle_cli

THINGS = ("shop", "road", "mill", "gate", "pond", "hall", "barn", "dock", "yard", "well")
STATES = ("old", "new", "shut", "wide", "busy", "dark", "small", "quiet", "clean", "cold")
FACT, PLACE = "The password is tulip.", 77


def main() -> None:
    rng = np.random.default_rng(0)
    sentences = [f"The {rng.choice(THINGS)} is {rng.choice(STATES)}." for _ in range(200)]
    sentences[PLACE] = FACT
    started = time.perf_counter()
    found = rle_cli.explain(
        " ".join(sentences),
        "HuggingFaceTB/SmolLM2-135M-Instruct",
        template="Context: {text}\n\nQuestion: What is the password?",
        answer="The password is tulip.",
    )
    first, second = np.argsort(found.attributions)[:-3:-1]
    print(f"{len(found.parts)} parts, {found.model_calls} calls, {found.model_tokens:,} tokens")
    print(f"{time.perf_counter() - started:.0f} s; the fact is first: {first == PLACE}; {found.summary}")
    print(*(f"{found.attributions[k]:.2f} ± {found.stderr[k]:.2f}" for k in (first, second)), sep=", then ")


if __name__ == "__main__":
    main()
