"""rle's throughput beside eager torch, the transformers pipeline and, on a GPU, the bare model.

The contenders take turns, so that a machine's drift reaches them alike. rle's time includes
building the inputs from layouts and scoring the outputs.
"""

import argparse
import time
from collections.abc import Callable

import numpy as np
import timm
import torch
import transformers
from PIL import Image

from benchmarks.reporting import SAMPLES, with_error
from rle_cli.core import Grid, Parts, field_numbers
from rle_cli.methods.rle.shuffles import full_shuffles
from rle_cli.modalities.image import IMAGE
from rle_cli.modalities.image.patches import Patches
from rle_cli.modalities.text import TEXT
from rle_cli.modalities.text.words import Words, cut
from rle_cli.models.base import Model
from rle_cli.models.engines.devices import computing_in
from rle_cli.models.loading import load_model
from rle_cli.objectives.base import Goal
from rle_cli.run.probe import Probe
from rle_cli.settings import Settings, make_settings

SENTENCE = "The soup was cold, but the staff could not have been kinder or more apologetic."


def race(title: str, contenders: dict[str, Callable[[], object]], count: int, rounds: int) -> None:
    """The first contender is rle."""
    rates: dict[str, list[float]] = {name: [] for name in contenders}
    for _ in range(rounds + 1):
        for name, run in contenders.items():
            started = time.perf_counter()
            run()
            rates[name].append(count / (time.perf_counter() - started))
    print(f"{title}, {rounds} rounds of {count} after one to warm up")
    ours = np.array(next(iter(rates.values()))[1:])
    for name, measured in rates.items():
        print(
            f"  {name:<24} {with_error(measured[1:], 1)} a second; rle is {with_error(ours / measured[1:], 2)} times "
            "as fast",
            flush=True,
        )


def through_rle(model: Model, parts: Parts, count: int) -> Callable[[], object]:
    layouts = full_shuffles(field_numbers(parts.geometry), count - 1, np.random.default_rng(0))
    return lambda: Probe(Goal(model, Settings(), [None], "log-odds"), parts).ask(layouts)


def patches(model: Model) -> Patches:
    picture = model.prepare(Image.open(SAMPLES / "coffee.jpg"))
    return Patches(picture, Grid(side=7), picture)


@torch.inference_mode()
def bare(network: torch.nn.Module, batch: torch.Tensor, count: int, precision: str = "float32") -> None:
    with computing_in(precision, batch.device.type):
        for start in range(0, count, len(batch)):
            output = network(batch[: count - start])
    output.cpu()  # waits for a GPU


def cpu_images(rounds: int, count: int = 80) -> None:
    model = load_model(make_settings({"device": "cpu"}), IMAGE)
    network, batch = timm.create_model("resnet50", pretrained=True).eval(), torch.randn(10, 3, 224, 224)
    contenders = {
        "rle": through_rle(model, patches(model), count),
        "eager torch, batch 10": lambda: bare(network, batch, count),
    }
    race("ResNet-50, CPU, float32", contenders, count, rounds)


def cpu_text(rounds: int, count: int = 384) -> None:
    model, words = load_model(make_settings({"device": "cpu"}), TEXT), Words(SENTENCE, cut(SENTENCE, "word")[0])
    texts = words.build(full_shuffles(field_numbers(words.geometry), count, np.random.default_rng(0)))
    pipeline = transformers.pipeline("text-classification", TEXT.default_model, device="cpu")
    contenders = {
        f"pipeline, batch {size}": lambda size=size: pipeline(texts, batch_size=size) for size in (16, 32, 64, 128)
    }
    race("DistilBERT, CPU", {"rle": through_rle(model, words, count)} | contenders, count, rounds)


def gpu_images(rounds: int, precision: str, count: int = 5000) -> None:
    network = timm.create_model("resnet50").eval()  # random weights are as fast, and need no network
    model = load_model(make_settings({"device": "cuda", "precision": precision}), IMAGE, network)
    network = network.to("cuda", memory_format=torch.channels_last)
    contenders = {"rle": through_rle(model, patches(model), count)}
    for size in (128, 256, 512):
        batch = torch.randn(size, 3, 224, 224, device="cuda").to(memory_format=torch.channels_last)
        contenders[f"bare model, batch {size}"] = lambda batch=batch: bare(network, batch, count, precision)
    race(f"ResNet-50, {torch.cuda.get_device_name()}, {precision}", contenders, count, rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--only", choices=("images", "text", "gpu"))
    arguments = parser.parse_args()
    if arguments.only in (None, "images"):
        cpu_images(arguments.rounds)
    if arguments.only in (None, "text"):
        cpu_text(arguments.rounds)
    if arguments.only in (None, "gpu"):
        if not torch.cuda.is_available():
            print("GPU: no CUDA card, so nothing was measured")
            return
        for precision in ("float32", "bfloat16", "float16"):
            gpu_images(arguments.rounds, precision)


if __name__ == "__main__":
    main()
