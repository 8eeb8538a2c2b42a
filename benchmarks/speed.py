"""Whole explanations at the defaults, beside lime's own at its defaults and, on a GPU, beside the bare model.

The contenders take turns on the same inputs, so that a machine's drift reaches them alike. Each has its model loaded
and has run once. rle's time includes drawing and saving its results; lime's does not.

lime takes most of the time. For a short run: --count 3 --rounds 1 --lime-count 1.
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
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
GPU_INPUTS = 48
GPU_BATCH = 256


@dataclass(frozen=True)
class Rules:
    rounds: int
    lime_count: int | None  # of each round's inputs; None for all
    precision: str


def seconds(run: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    run(*arguments)
    return time.perf_counter() - started


def race(title: str, inputs: Sequence[Any], rules: Rules, model: str | None, lime: Callable[..., object]) -> None:
    """`lime(input, **options)` explains one. The ratio is always of the two tools' times on the same inputs."""
    own, own_paired, peers, results = [], [], [], []
    with tempfile.TemporaryDirectory() as out:
        explainer = rle_cli.Explainer(model, device="cpu", precision=rules.precision, out=out, force=True)
        explainer.explain(inputs[:1])
        lime(inputs[0], num_samples=20)

        def seconds_each(share: Sequence[Any]) -> float:
            return seconds(lambda: results.extend(explainer.explain(share))) / len(share)

        for turn in range(min(rules.rounds, len(inputs))):
            share = inputs[turn :: rules.rounds]
            paired = share[: rules.lime_count]
            own.append(seconds_each(share))
            own_paired.append(own[-1] if len(paired) == len(share) else seconds_each(paired))
            peers.append(np.mean([seconds(lime, one) for one in paired]))
    calls = np.mean([result.model_calls for result in results])
    precisions = ", ".join(sorted({result.environment.precision for result in results}))
    print(f"{title}, {len(inputs)} in {len(own)} rounds: rle {with_error(own, 1)} s each")
    print(f"  {calls:.0f} calls each, in {precisions}")
    if rules.lime_count:
        print(f"  on the first {rules.lime_count} of each round, as lime: rle {with_error(own_paired, 1)} s each")
    ratios = np.divide(peers, own_paired)
    print(f"  lime {with_error(peers, 1)} s; rle is {with_error(ratios, 1)} times as fast", flush=True)


def sentences(texts: list[str], rules: Rules) -> None:
    from lime.lime_text import LimeTextExplainer

    pipeline = transformers.pipeline("text-classification", TEXT.default_model, device="cpu", top_k=None)

    def chances(batch: list[str]) -> Any:
        answers = pipeline(batch, batch_size=PIPELINE_BATCH)
        return np.array([[one["score"] for one in sorted(own, key=lambda one: one["label"])] for own in answers])

    def lime(text: str, **options: int) -> object:
        return LimeTextExplainer(random_state=0).explain_instance(text, chances, **options)

    race("A sentence, DistilBERT", texts, rules, None, lime)


def photos(paths: list[Path], rules: Rules) -> None:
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

    race("A photo, ResNet-50", paths, rules, "resnet50", lime)


def bare_rate(forward: Callable[[], object], precision: str) -> float:
    """Inputs a second, where `forward` runs one batch that is already on the card."""

    @torch.inference_mode()
    def run(batches: int) -> None:
        with computing_in(precision, "cuda"):
            for _ in range(batches):
                forward()
        torch.cuda.synchronize()

    run(3)
    return 40 * GPU_BATCH / seconds(run, 40)


def on_a_card(title: str, model: Any, inputs: Sequence[Any], precision: str, rate: float) -> None:
    """`rate` is the bare model's."""
    explainer = rle_cli.Explainer(model, device="cuda", precision=precision)
    explainer.explain(inputs[:1])
    many = [inputs[position % len(inputs)] for position in range(GPU_INPUTS)]
    results: list[Any] = []
    spent = seconds(lambda: results.extend(explainer.explain(many)))
    own_rate = sum(result.model_calls for result in results) / spent
    alone = seconds(explainer.explain, inputs[:1])
    print(f"{title}, {torch.cuda.get_device_name()}, {precision}, without pictures:")
    print(f"  {spent / len(many):.2f} s each of {len(many)}, and {alone:.2f} s for one alone")
    print(f"  {own_rate:,.0f} calls a second, {own_rate / rate:.0%} of the bare model's {rate:,.0f}", flush=True)


def photos_on_a_card(paths: list[Path], precision: str) -> None:
    network = timm.create_model("resnet50", pretrained=True).eval().cuda()
    batch = torch.randn(GPU_BATCH, 3, 224, 224, device="cuda")
    on_a_card("A photo, ResNet-50", "resnet50", paths, precision, bare_rate(lambda: network(batch), precision))
    paper = rle_cli.Explainer("resnet50", method="rle-paper", device="cuda", precision=precision)
    paper.explain(paths[:1])
    print(f"  the paper's 5,000 permutations: {seconds(paper.explain, paths[:1]):.2f} s", flush=True)


def sentences_on_a_card(texts: list[str], precision: str) -> None:
    pipeline = transformers.pipeline("text-classification", TEXT.default_model, device="cuda")
    batch = pipeline.tokenizer(np.resize(texts, GPU_BATCH).tolist(), padding=True, return_tensors="pt").to("cuda")
    on_a_card("A sentence, DistilBERT", None, texts, precision, bare_rate(lambda: pipeline.model(**batch), precision))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("sentences", "photos", "gpu"))
    parser.add_argument("--sentences", type=Path, help="one a line; default: the sample reviews")
    parser.add_argument("--photos", type=Path, default=SAMPLES)
    parser.add_argument("--count", type=int, default=6, help="inputs of each kind, at most")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--lime-count", type=int, help="time lime on only so many inputs of each round")
    parser.add_argument("--precision", choices=("auto", "float32"), default="auto", help="rle's, on the CPU")
    arguments = parser.parse_args()
    rules = Rules(arguments.rounds, arguments.lime_count, arguments.precision)
    paths = sorted(path for path in arguments.photos.iterdir() if path.suffix.lower() in (".jpg", ".jpeg"))
    texts = pd.read_csv(SAMPLES / "reviews.csv")["text"].tolist()
    texts = arguments.sentences.read_text().splitlines() if arguments.sentences else texts
    print(f"This processor {'computes' if has_bfloat16('cpu') else 'does not compute'} in bfloat16.")
    if arguments.only in (None, "sentences"):
        sentences(texts[: arguments.count], rules)
    if arguments.only in (None, "photos"):
        photos(paths[: arguments.count], rules)
    if arguments.only in (None, "gpu") and not torch.cuda.is_available():
        print("GPU: no CUDA card, so nothing was measured")
    elif arguments.only in (None, "gpu"):
        for precision in ("float32", "bfloat16"):
            photos_on_a_card(paths, precision)
            sentences_on_a_card(texts, precision)


if __name__ == "__main__":
    main()
