"""Whole explanations at the defaults, beside lime's own at its defaults and, on a GPU, beside the bare model.

The contenders take turns on the same inputs, so that a machine's drift reaches them alike. Each has its model loaded
and has run once. rle's time includes drawing and saving its results; lime's does not.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import timm
import torch
import transformers
from PIL import Image

import rle_cli
from benchmarks.reporting import SAMPLES, with_error
from rle_cli.modalities.text import TEXT
from rle_cli.models.engines.devices import computing_in, has_bfloat16

PIPELINE_BATCH = 64  # the quickest of 16 to 128
GPU_PHOTOS, GPU_BATCH = 48, 256


def seconds(run: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started


def race(title: str, inputs: Sequence[Any], rounds: int, model: str | None, lime: Callable[..., object]) -> None:
    """`lime(input, **options)` explains one."""
    with tempfile.TemporaryDirectory() as out:
        explainer, runs = rle_cli.Explainer(model, device="cpu", out=out, force=True), []
        explainer.explain(inputs[:1])
        lime(inputs[0], num_samples=20)
        own, peers = [], []
        for share in (inputs[turn::rounds] for turn in range(rounds)):
            own.append(seconds(lambda share: runs.extend(explainer.explain(share)), share) / len(share))
            peers.append(sum(seconds(lime, one) for one in share) / len(share))
    calls, precisions = np.mean([one.model_calls for one in runs]), {one.environment.precision for one in runs}
    print(
        f"{title}, {len(inputs)} in {rounds} rounds: rle {with_error(own, 1)} s each ({calls:.0f} calls, {precisions})"
    )
    print(f"  lime {with_error(peers, 1)} s; rle is {with_error(np.divide(peers, own), 1)} times as fast", flush=True)


def sentences(texts: list[str], rounds: int) -> None:
    from lime.lime_text import LimeTextExplainer

    pipeline = transformers.pipeline("text-classification", TEXT.default_model, device="cpu", top_k=None)

    def chances(batch: list[str]) -> Any:
        answers = pipeline(batch, batch_size=PIPELINE_BATCH)
        return np.array([[one["score"] for one in sorted(own, key=lambda one: one["label"])] for own in answers])

    def lime(text: str, **options: int) -> object:
        return LimeTextExplainer(random_state=0).explain_instance(text, chances, **options)

    race("A sentence, DistilBERT", texts, rounds, None, lime)


def photos(paths: list[Path], rounds: int) -> None:
    from lime.lime_image import LimeImageExplainer

    network = timm.create_model("resnet50", pretrained=True).eval()
    *cropping, _, normalised = timm.data.create_transform(**timm.data.resolve_model_data_config(network)).transforms

    @torch.inference_mode()
    def chances(batch: Any) -> Any:
        return network(normalised(torch.tensor(batch).permute(0, 3, 1, 2) / 255).contiguous()).softmax(1).numpy()

    def lime(path: Path, **options: int) -> object:
        picture = Image.open(path).convert("RGB")
        for step in cropping:
            picture = step(picture)
        return LimeImageExplainer(random_state=0).explain_instance(np.array(picture), chances, top_labels=1, **options)

    race("A photo, ResNet-50", paths, rounds, "resnet50", lime)


def on_a_card(paths: list[Path], precision: str) -> None:
    network = timm.create_model("resnet50").eval()  # random weights are as fast, and need no network
    options = {"device": "cuda", "precision": precision, "tolerance": 0}
    explainer, folder = rle_cli.Explainer(network, **options), np.resize(paths, GPU_PHOTOS).tolist()
    paper = rle_cli.Explainer(network, method="rle-paper", **options | {"tolerance": None})
    for one in (explainer, paper):
        one.explain(folder[:1])
    runs: list[Any] = []
    spent = seconds(lambda: runs.extend(explainer.explain(folder)))
    calls, batch = sum(one.model_calls for one in runs), torch.randn(GPU_BATCH, 3, 224, 224, device="cuda")
    network.cuda()

    @torch.inference_mode()
    def bare(batches: int) -> None:
        with computing_in(precision, "cuda"):
            for _ in range(batches):
                network(batch)
        torch.cuda.synchronize()

    bare(3)
    rate = 40 * GPU_BATCH / seconds(bare, 40)
    print(f"{torch.cuda.get_device_name()}, {precision}: {spent / len(folder):.2f} s a photo, without pictures")
    print(f"  {calls / spent:,.0f} calls a second, {calls / spent / rate:.0%} of the bare model's {rate:,.0f}")
    print(f"  the paper's 5,000 permutations: {seconds(paper.explain, folder[:1]):.2f} s", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("sentences", "photos", "gpu"))
    parser.add_argument("--sentences", type=Path, help="one a line; default: the sample reviews")
    parser.add_argument("--photos", type=Path, default=SAMPLES)
    parser.add_argument("--count", type=int, default=6, help="inputs of each kind, at most")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.photos.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    texts = pd.read_csv(SAMPLES / "reviews.csv")["text"].tolist()
    texts = arguments.sentences.read_text().splitlines() if arguments.sentences else texts
    print(f"This processor {'computes' if has_bfloat16('cpu') else 'does not compute'} in bfloat16.")
    if arguments.only in (None, "sentences"):
        sentences(texts[: arguments.count], arguments.rounds)
    if arguments.only in (None, "photos"):
        photos(paths[: arguments.count], arguments.rounds)
    if arguments.only in (None, "gpu") and not torch.cuda.is_available():
        print("GPU: no CUDA card, so nothing was measured")
    elif arguments.only in (None, "gpu"):
        for precision in ("float32", "bfloat16"):
            on_a_card(paths, precision)


if __name__ == "__main__":
    main()
