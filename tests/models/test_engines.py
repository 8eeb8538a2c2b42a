"""Precision, inputs side by side, and what can be known of the GPU path without a card."""

from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import rle_cli
from rle_cli.core import Grid, ignore_progress
from rle_cli.errors import UsageError
from rle_cli.modalities.image.patches import Patches
from rle_cli.models import network_model
from rle_cli.models.engines import devices
from rle_cli.models.engines.torch_engine import TorchEngine
from rle_cli.models.loading import load_model
from rle_cli.models.sources.torch_networks import exports
from rle_cli.settings import make_settings
from tests.support import CAT, DISTILBERT, noise, sentences, stored_records

PHOTO = Image.open(CAT)


def network(bias=0.0):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(3, 4, 5, 4), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(4 * 7 * 7, 3)
    made = torch.nn.Sequential(*layers).eval().requires_grad_(False)
    made[-1].weight *= 30
    made[-1].bias += bias
    return made


@pytest.mark.parametrize(
    ("bias", "options", "ran_in"),
    [
        (0, {}, "bfloat16"),
        (3000, {}, "float32"),  # logits so large that 16 bits round their differences away
        (0, {"precision": "float32"}, "float32"),
        (0, {"method": "ime", "grid": 2}, "float32"),  # exact values have no sampling error to hide rounding
        (3000, {"precision": "bfloat16"}, "bfloat16"),
    ],
)
def test_copies_are_reduced_only_where_rounding_is_small_and_the_prediction_never(monkeypatch, bias, options, ran_in):
    monkeypatch.setattr(network_model, "has_bfloat16", lambda device: True)
    shared = {"image_size": 32, "permutations": 320, "engine": "torch", "device": "cpu", "scores": "logits", "mean": 0}
    found, plain = rle_cli.explain(PHOTO, network(bias), **shared | options), network(bias)
    assert (found.environment.precision, found.model_calls <= 320) == (ran_in, True)

    def chance(picture):
        return plain(torch.tensor(picture).permute(2, 0, 1)[None] / 255).softmax(1)[0, found.target.index].item()

    picture = found._result.picture
    assert found.prediction == pytest.approx(chance(picture), rel=1e-3 if bias else 1e-5)
    for check in found.checks if found.regions and not bias else ():
        kept = np.isin(found.region_map, check.members) == (check.edit == "keep")
        assert check.prediction == pytest.approx(chance(np.where(kept[..., None], picture, check.fill)), rel=1e-5)


@pytest.mark.slow
def test_text_on_openvino_equals_torch_and_a_words_checks_stay_float32(rle):
    texts = ["", "not bad", "It is a [MASK] film, naïve and 好. " * 70]
    outputs = {}
    for engine in ("auto", "auto", "torch"):  # the second is recalled from the cache, with its saved tokenizer
        model = load_model(make_settings({"model": DISTILBERT, "engine": engine, "device": "cpu"}), None)
        found = model.predict(texts, ignore_progress)
        outputs[model.engine] = found
    assert outputs["openvino"] == pytest.approx(outputs["torch"], abs=1e-4)
    options = ("--precision", "bfloat16", "--permutations", 60, "--replacer", "none", "--no-pictures", "--json")
    record = rle("explain", "--text", "it is a film", *options).record
    classifier = transformers.pipeline("text-classification", DISTILBERT, device="cpu", top_k=None)
    for text, prediction in [
        (record["text"], record["prediction"]),
        *((one["text"], one["prediction"]) for one in record["checks"]),
    ]:
        (own,) = (one["score"] for one in classifier([text])[0] if one["label"] == record["target"]["label"])
        assert prediction == pytest.approx(own, abs=1e-5)
    assert (record["environment"]["precision"], len(record["checks"])) == ("bfloat16", 2)


@pytest.mark.slow
def test_inputs_side_by_side_give_the_bytes_and_the_order_of_one_at_a_time(rle):
    Path("t.txt").write_text(sentences(5) + "bad\n")
    run = ("explain", "t.txt", "--lines", "--permutations", 40, "--no-pictures", "--json", "--device", "cpu")
    together = rle(*run, "--threads", 2).records
    assert [one["input"] for one in together] == [f"t.txt:{line}" for line in range(1, 7)]
    rle(*run, "--rows", 4, "--out", "alone", "--threads", 1)
    assert stored_records("alone").items() <= stored_records("rle-out").items()


class MakesATensor(torch.nn.Module):
    def forward(self, pictures):
        return pictures.mean(dim=(2, 3)) + torch.arange(3, device=pictures.device)


def test_an_export_for_one_picture_runs_on_another_device_a_batch_at_a_time(monkeypatch):
    torch.export.save(torch.export.export(MakesATensor(), (torch.zeros(1, 3, 32, 32),)), "own.pt2")
    for module in (exports, network_model):
        monkeypatch.setattr(module, "choose_device", lambda asked: ("meta", ()))
    model, forwards = load_model(settings := make_settings({"model": "own.pt2", "batch_size": 16}), None), []
    model._network.network.network.register_forward_hook(lambda *_: forwards.append(1))
    mosaic = Patches(noise(32, 32), Grid(side=2), noise(32, 32)).build(np.tile([1, 0, -1, 3], (20, 1)))
    outputs = TorchEngine(model._network, "meta", "float32", settings).on_device(mosaic, ignore_progress)
    assert (outputs.shape, outputs.device.type, len(forwards)) == ((20, 3), "meta", 2)


def test_float32_is_not_tf32_and_torchs_switches_are_put_back():
    def switches():
        return torch.backends.cudnn.conv.fp32_precision, torch.backends.cudnn.deterministic, torch.get_num_threads()

    before = switches()
    with devices.computing_in("float32", "cuda", threads=3):
        assert switches() == ("ieee", True, 3)
    assert switches() == before


def test_a_card_that_torch_lists_and_cannot_use_is_left_for_the_cpu(monkeypatch):
    def ones(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch, "ones", ones)
    device, (notice,) = devices.choose_device("auto")
    assert (device, "no kernel image" in notice.message) == ("cpu", True)
    with pytest.raises(UsageError, match="try --device cpu"):
        devices.choose_device("cuda")
