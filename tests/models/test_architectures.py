"""Image architectures with random weights, saved as users save them, against their own libraries."""

import numpy as np
import onnx
import pytest
import timm
import torch
import torchvision
import transformers
from onnx import helper, numpy_helper
from PIL import Image
from scipy.special import softmax
from torchvision.transforms.functional import to_tensor

import rle_cli
from rle_cli.errors import UsageError
from tests.support import CAT

pytestmark = pytest.mark.slow

PHOTO = Image.open(CAT)
BARELY = {"method": "random", "engine": "torch"}
TINY = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}


def sharpened(network, pixels):
    """Random weights give even chances for any picture. Scale the head until a wrong pixel would show."""
    head = [tensor for tensor in network.eval().parameters() if tensor.dim() >= 2][-1]
    with torch.no_grad():
        for layer in network.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
                layer.train()
        network(torch.stack([pixels, pixels.flip(1), pixels.flip(0) * 0.5, pixels.flip(2) * -1]))
        head.normal_()
        head /= logits_of(network.eval(), pixels).std()
    return network


def logits_of(network, pixels):
    with torch.no_grad():
        output = network(pixels[None])
    return getattr(output, "logits", output)[0]


def assert_own(found, network, pixels):
    expected = logits_of(network, pixels).softmax(0)
    assert found.top_class.index == expected.argmax()
    assert found.prediction == pytest.approx(expected.max().item(), abs=1e-4)
    assert abs(logits_of(network, pixels.roll(5, 2)).softmax(0).max() - expected.max()) > 1e-4, "too blunt to tell"


@pytest.mark.parametrize(
    ("name", "size"),
    [("resnet10t", None), ("mobilenetv3_small_050", None), ("convnext_atto", None), ("regnetx_002", None),
     ("vit_tiny_patch16_224", 64), ("deit_tiny_distilled_patch16_224", None)],
)  # fmt: skip
def test_timm_checkpoints(name, size):
    torch.manual_seed(0)
    network = timm.create_model(name, num_classes=4, **({"img_size": size} if size else {}))
    config = timm.data.resolve_model_data_config(network) | ({"input_size": (3, size, size)} if size else {})
    pixels = timm.data.create_transform(**config)(PHOTO)
    torch.save(sharpened(network, pixels).state_dict(), "own.pt")
    found = rle_cli.explain(CAT, name, weights="own.pt", image_size=size, **BARELY)
    assert_own(found, network, pixels)
    assert "--crop none" in found.warnings[0]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("shufflenet_v2_x0_5", {}),
        ("mnasnet0_5", {}),
        ("inception_v3", {"transform_input": True, "aux_logits": False, "init_weights": False}),
        ("googlenet", {"transform_input": True, "init_weights": False}),
        ("googlenet.NONE", {"aux_logits": False, "init_weights": False}),
    ],
)
def test_torchvision_checkpoints(name, options):
    torch.manual_seed(0)
    architecture = name.partition(".")[0]
    network = torchvision.models.get_model(architecture, num_classes=4, **options)
    pixels = torchvision.models.get_model_weights(architecture).DEFAULT.transforms()(PHOTO)
    torch.save(sharpened(network, pixels).state_dict(), "own.pt")
    assert_own(rle_cli.explain(CAT, f"torchvision:{name}", weights="own.pt", **BARELY), network, pixels)


@pytest.mark.parametrize(
    ("config", "processor"),
    [
        (transformers.ViTConfig(**TINY), "ViT"),
        (transformers.DeiTConfig(architectures=["DeiTForImageClassification"], **TINY), "DeiT"),
        (transformers.ConvNextConfig(hidden_sizes=[8] * 4, depths=[1] * 4), "ConvNext"),
        (transformers.MobileNetV2Config(depth_multiplier=0.35), "MobileNetV2"),
        (transformers.MobileViTConfig(hidden_sizes=[16] * 3), "MobileViT"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_transformers_folders(config, processor):
    torch.manual_seed(0)
    config.num_labels, config.initializer_range = 4, 0.2
    processor = getattr(transformers, f"{processor}ImageProcessor")()
    pixels = processor(PHOTO, return_tensors="pt")["pixel_values"][0]
    network = sharpened(transformers.AutoModelForImageClassification.from_config(config), pixels)
    network.save_pretrained("own")
    processor.save_pretrained("own")
    assert_own(rle_cli.explain(CAT, "own", **BARELY), network, pixels)


def test_crop_none_gives_the_whole_picture_and_timms_labels_may_be_a_dict():
    torch.manual_seed(0)
    network = timm.create_model("resnet10t", num_classes=2)
    config = timm.data.resolve_model_data_config(network) | {"crop_pct": 1, "crop_mode": "squash"}
    pixels = timm.data.create_transform(**config)(PHOTO)
    timm.models._hub.save_for_hf(sharpened(network, pixels), "own", {"label_names": {1: "dog", 0: "cat"}}, None, True)
    found = rle_cli.explain(CAT, "own", crop="none", **BARELY)
    assert_own(found, network, pixels)
    assert found.target.label == ["cat", "dog"][found.target.index]


class Returning(torch.nn.Module):
    def __init__(self, wrap):
        super().__init__()
        torch.manual_seed(0)
        self.conv, self.drop, self.head = torch.nn.Conv2d(3, 4, 3), torch.nn.Dropout(), torch.nn.Linear(400, 3)
        self.wrap = wrap

    def forward(self, pictures):
        features = self.conv(pictures)
        features = features.view(features.size(0), -1)  # fails on channels-last strides
        return self.wrap(self.head(self.drop(features)), features)


SMALL = to_tensor(PHOTO.resize((12, 12), Image.Resampling.BICUBIC))[None]
EXPECTED = Returning(lambda logits, _: logits).eval()(SMALL).softmax(1).max().item()


@pytest.mark.parametrize(
    ("wrap", "change", "options", "warning"),
    [
        (lambda logits, features: {"features": features, "logits": logits}, "eval", {}, None),
        (lambda logits, features: (logits, features), "eval", {"engine": "auto"}, "first was taken"),
        (lambda logits, features: (features, logits), "eval", {"output": 1}, None),
        (lambda logits, _: logits, "double", {}, None),
        (lambda logits, _: logits, "train", {}, "dropout was switched off"),
    ],
    ids=["dict", "tuple", "chosen", "float64", "dropout"],
)
def test_exports_as_they_come(wrap, change, options, warning):
    network = getattr(Returning(wrap).eval(), change)()
    torch.export.save(torch.export.export(network, (SMALL.to(network.head.weight.dtype),)), "own.pt2")
    found = rle_cli.explain(CAT, "own.pt2", mean=0, grid=2, **BARELY | options)
    assert found.prediction == pytest.approx(EXPECTED, abs=1e-5)
    assert [warning in said for said in found.warnings[:-1]] == [True] * bool(warning), found.warnings


def test_a_module_that_calls_view_runs_and_several_possible_outputs_are_asked_about():
    found = rle_cli.explain(PHOTO, Returning(lambda logits, _: logits), image_size=12, grid=2, **BARELY)
    assert found.prediction == pytest.approx(EXPECTED, abs=1e-5)
    with pytest.raises(UsageError, match=r"returns 0 \(400,\), 1 \(3,\).*--output"):
        rle_cli.explain(PHOTO, Returning(lambda logits, features: (features, logits)), image_size=12)


@pytest.mark.parametrize("shape", [["batch", 3, 10, 12], [1, 10, 12, 3], [4, 1, 10, 12]], ids=str)
def test_onnx_classifiers(shape):
    weights = np.random.default_rng(0).normal(0, 0.1, (np.prod(shape[1:]), 3)).astype(np.float32)
    graph = helper.make_graph(
        [helper.make_node("Flatten", ["x"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["logits"])],
        "own",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in ("flat", "logits")],
        [numpy_helper.from_array(weights, "w")],
    )
    onnx.save(helper.make_model(graph), "own.onnx", save_as_external_data=True, location="own.onnx.data")
    found = rle_cli.explain(CAT, "own.onnx", mean=0.4, std=0.2, grid=2, permutations=20)
    resized = PHOTO.convert("L" if shape[1] == 1 else "RGB").resize((12, 10), Image.Resampling.BICUBIC)
    pixels = (to_tensor(resized).numpy() - 0.4) / 0.2
    expected = softmax((pixels.transpose(1, 2, 0) if shape[3] == 3 else pixels).ravel() @ weights)
    assert (found.top_class.index, found.prediction) == (expected.argmax(), pytest.approx(expected.max(), abs=1e-5))


def test_the_weights_that_run_are_those_of_the_recorded_commit(monkeypatch):
    first = rle_cli.explain(CAT, "resnet18", **BARELY)
    asked, download = [], timm.models._hub.hf_hub_download
    monkeypatch.setattr(
        timm.models._hub,
        "hf_hub_download",
        lambda *names, **more: asked.append(more["revision"]) or download(*names, **more),
    )
    assert rle_cli.explain(CAT, "resnet18", **BARELY).model == first.model
    assert rle_cli.explain(CAT, "resnet18", revision=first.model.revision, **BARELY).model == first.model
    assert asked == [first.model.revision] * 2
