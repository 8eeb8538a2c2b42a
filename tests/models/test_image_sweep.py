"""Processors, checkpoints and picture sizes, against transformers, timm and torchvision themselves."""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest
import timm
import timm.utils
import torch
import torchvision
import transformers
from onnx import helper, numpy_helper
from PIL import Image
from scipy.special import softmax
from torchvision.transforms.functional import to_tensor

import rle_cli
from rle_cli.errors import InputError, UsageError
from rle_cli.models.cache import CacheEntry, model_files
from rle_cli.settings import make_settings
from tests.models.tiny_networks import SIZES, tokenizer
from tests.support import noise

WIDE = Image.fromarray(noise(9, 14)).resize((90, 57))
TALL = WIDE.rotate(90, expand=True)
SQUARE = WIDE.resize((50, 50))
BARELY = {"method": "random", "engine": "torch", "target": 1, "grid": 2}
VIT = SIZES | {"image_size": 32, "patch_size": 8}
SIZE = {"height": 32, "width": 32}


def chance(network, pixels):
    with torch.no_grad():
        return pytest.approx(network.eval()(pixels[None]).softmax(1)[0, 1].item(), abs=1e-5)


def save_image_classifier(model_type, processor, **config):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(model_type, **VIT | config)
    transformers.AutoModelForImageClassification.from_config(config).save_pretrained("own")
    processor.save_pretrained("own")
    return "./own"


def pipeline_scores(name, pictures):
    scores = [transformers.pipeline("image-classification", name, device="cpu")(picture) for picture in pictures]
    return pytest.approx([one["score"] for own in scores for one in own if one["label"] == "LABEL_1"], abs=1e-5)


@pytest.mark.parametrize(
    ("model_type", "processor", "options"),
    [
        ("vit", "ViT", {"size": SIZE}),
        ("vit", "EfficientNet", {"size": SIZE, "rescale_offset": True, "rescale_factor": 1 / 127.5}),
        ("beit", "ConvNext", {"size": {"shortest_edge": 32}}),
        ("vit", "MobileViT", {"size": {"shortest_edge": 40}, "crop_size": SIZE}),
        ("vit", "Levit", {"size": {"shortest_edge": 32}, "crop_size": SIZE}),
        ("dinov2", "Bit", {"size": {"shortest_edge": 32}, "do_center_crop": False}),
    ],
)
def test_processors_equal_the_pipeline(model_type, processor, options):
    name = save_image_classifier(model_type, getattr(transformers, f"{processor}ImageProcessor")(**options))
    pictures = [WIDE, TALL, WIDE.resize((600, 10))]
    found = rle_cli.Explainer(name, **BARELY).explain(pictures)
    assert [one.prediction for one in found] == pipeline_scores(name, pictures)


def test_a_sliver_is_squashed_whole_or_refused_but_never_trimmed_in_silence():
    sliver = WIDE.resize((3000, 4))
    name = save_image_classifier("vit", transformers.ViTImageProcessor(size=SIZE))
    assert [rle_cli.explain(sliver, name, **BARELY).prediction] == pipeline_scores(name, [sliver])
    uncropped = transformers.BitImageProcessor(size={"shortest_edge": 32}, do_center_crop=False)
    with pytest.raises(InputError, match="does not crop"):
        rle_cli.explain(sliver, save_image_classifier("dinov2", uncropped), **BARELY)


@pytest.mark.slow
def test_each_picture_gets_its_engine_by_its_own_shape():
    processor = transformers.BitImageProcessor(size={"shortest_edge": 32}, do_center_crop=False)
    name = save_image_classifier("dinov2", processor)
    for pictures in ([WIDE, SQUARE, TALL], [SQUARE, TALL]):
        found = rle_cli.Explainer(name, target=1, grid=2, permutations=12, device="cpu").explain(pictures)
        assert [one.prediction for one in found] == pipeline_scores(name, pictures)
        assert [one.environment.engine == "openvino" for one in found] == [one is SQUARE for one in pictures]


@pytest.mark.parametrize("kind", ["CLIP", "Siglip"])
def test_captions_are_padded_as_in_the_pipeline_though_the_tokenizer_states_no_length(kind):
    torch.manual_seed(0)
    network = transformers.AutoModel.from_config(
        getattr(transformers, f"{kind}Config")(text_config=SIZES, vision_config=VIT)
    )
    network.logit_scale.data.fill_(2)
    network.save_pretrained("own")
    tokenizer(model_input_names=["input_ids"]).save_pretrained("own")
    transformers.SiglipImageProcessor(size=SIZE).save_pretrained("own")
    labels = ["film", "great music"]
    scores = transformers.pipeline("zero-shot-image-classification", "own", device="cpu")(WIDE, labels)
    expected = next(one["score"] for one in scores if one["label"] == labels[1])
    assert rle_cli.explain(WIDE, "./own", labels=labels, **BARELY).prediction == pytest.approx(expected, abs=1e-5)


def timm_network(name, seed=0, **options):
    torch.manual_seed(seed)
    network = timm.create_model(name, num_classes=2, **options)
    network.get_classifier().weight.data.normal_(0, 3 if "resnet" in name else 0.1)
    return network


def timm_pixels(network, picture=WIDE, **changes):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(network) | changes)(picture)


@pytest.mark.parametrize("has_average", [False, True])
def test_what_timms_training_saves_loads_as_in_timm(has_average):
    last = timm_network("test_resnet")
    average = timm.utils.ModelEmaV3(timm_network("test_resnet", seed=1)) if has_average else None
    optimizer = torch.optim.SGD(last.parameters(), 0.1)
    saver = timm.utils.CheckpointSaver(
        last, optimizer, argparse.Namespace(model="test_resnet"), average, checkpoint_dir="."
    )
    saver.save_checkpoint(0, metric=1.0)
    loaded = timm.create_model("test_resnet", num_classes=2, checkpoint_path="model_best.pth.tar")
    found = rle_cli.explain(WIDE, "test_resnet", weights="model_best.pth.tar", **BARELY)
    assert found.prediction == chance(loaded, timm_pixels(loaded))
    assert (found.prediction != chance(last, timm_pixels(last))) == has_average
    assert any("averaged weights" in warning for warning in found.warnings) == has_average


def test_a_checkpoint_that_could_run_code_is_refused_with_what_it_holds():
    torch.save({"state_dict": timm_network("test_resnet").state_dict(), "data": Path("x")}, "own.pt")
    with pytest.raises(UsageError, match=r"holds pathlib.*Path"):
        rle_cli.explain(WIDE, "test_resnet", weights="own.pt", **BARELY)


@pytest.mark.parametrize(("shape", "hint"), [((64, 32), "64x32 or 32x64"), ((48, 48), "48x48")])
def test_a_vit_of_another_size_runs_at_that_size_and_asks_for_it(shape, hint):
    network = timm_network("test_vit", img_size=shape, dynamic_img_size=False)
    torch.save(network.state_dict(), "own.pt")
    expected = chance(network, timm_pixels(network, input_size=(3, *shape)))
    size = f"{shape[0]}x{shape[1]}"
    assert rle_cli.explain(WIDE, "test_vit", weights="own.pt", image_size=size, **BARELY).prediction == expected
    assert rle_cli.explain(WIDE, network, **BARELY).prediction == expected
    with pytest.raises(UsageError, match=f"--image-size HxW, such as {hint}$"):
        rle_cli.explain(WIDE, "test_vit", weights="own.pt", **BARELY)


@pytest.mark.parametrize(("layer", "name", "bias"), [("conv1", "resnet18", False), ("layers.0", "mnasnet0_5", True)])
def test_a_grey_torchvision_checkpoint_with_an_average(layer, name, bias):
    torch.manual_seed(0)
    network = torchvision.models.get_model(name, num_classes=2)
    first = network.get_submodule(layer)
    grey = torch.nn.Conv2d(1, first.out_channels, first.kernel_size, first.stride, first.padding, bias=bias)
    network.set_submodule(layer, grey)
    for module in network.modules():  # in training mode, statistics that let the picture reach the scores
        module.momentum = 1.0
    network(torch.randn(8, 1, 40, 64))
    torch.save({"model": {}, "model_ema": torch.optim.swa_utils.AveragedModel(network).state_dict()}, "own.pt")
    options = {"image_size": (40, 64), "crop": "none", "mean": 0.5, "std": 0.25}
    found = rle_cli.explain(WIDE, f"torchvision:{name}", weights="own.pt", **BARELY | options)
    pixels = to_tensor(WIDE.convert("L").resize((64, 40), Image.Resampling.BILINEAR))
    assert found.prediction == chance(network, (pixels - 0.5) / 0.25)


def test_a_function_gets_pictures_of_the_height_and_width_given():
    shapes = set()

    def brightness(pictures):
        shapes.add(pictures.shape[1:])
        return pictures.mean(axis=(1, 2, 3))

    found = rle_cli.explain(WIDE, brightness, image_size="48x16", grid=2, permutations=60)
    assert shapes == {(48, 16, 3)}
    assert (found.settings["image_size"], found.heatmap.shape) == ("48x16", (48, 16))


@pytest.mark.parametrize(("given", "stored"), [(64, 64), ("1,024", 1024), ("64x64", 64), ("64 × 32", "64x32")])
def test_an_image_size_has_one_spelling(given, stored):
    assert make_settings({"image_size": given}).with_roles("result")["image_size"] == stored


@pytest.mark.parametrize("given", ["64x", "64x4", "64x4096", "8x8x8", "large", 22.5, []])
def test_a_bad_image_size_is_refused(given):
    with pytest.raises(UsageError, match="image_size should be"):
        make_settings({"image_size": given})


def save_onnx(seed, **options):
    """Returns the chance of class 1 for WIDE."""
    weights = np.random.default_rng(seed).normal(0, 0.1, (3 * 8 * 8, 2)).astype(np.float32)
    constant = helper.make_node("Constant", [], ["w"], value=numpy_helper.from_array(weights, "w"))
    graph = helper.make_graph(
        [constant, helper.make_node("Flatten", ["x"], ["flat"]), helper.make_node("MatMul", ["flat", "w"], ["logits"])],
        "own",
        [helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, [1, 3, 8, 8])],
        [helper.make_tensor_value_info("logits", onnx.TensorProto.FLOAT, [1, 2])],
    )
    onnx.save(helper.make_model(graph), "own.onnx", save_as_external_data=True, convert_attribute=True, **options)
    return pytest.approx(softmax(to_tensor(WIDE.resize((8, 8))).numpy().ravel() @ weights)[1], abs=1e-5)


def test_an_onnx_file_is_known_by_the_weights_that_it_names():
    WIDE.save("wide.png")
    for seed in (0, 1):
        shutil.rmtree("data", ignore_errors=True)
        Path("data").mkdir()
        expected = save_onnx(seed, location="data/weights.bin")
        assert rle_cli.explain("wide.png", "own.onnx", scores="logits", out="out", **BARELY).prediction == expected
    assert model_files(Path("own.onnx")) == [Path("own.onnx"), Path("data/weights.bin")]
    Path("data/weights.bin").unlink()
    with pytest.raises(UsageError, match=r"weights in data/weights\.bin, which is missing"):
        rle_cli.explain(WIDE, "own.onnx", **BARELY)


def small_network():
    torch.manual_seed(0)
    return torch.nn.Sequential(torch.nn.Flatten(), torch.nn.Linear(3 * 8 * 8, 2)).eval()


def test_without_openvino_a_network_runs_in_torch_and_an_onnx_file_is_refused(monkeypatch):
    save_onnx(0, location="weights.bin")
    monkeypatch.setitem(sys.modules, "openvino", None)
    found = rle_cli.explain(WIDE, small_network(), image_size=8, target=1, grid=4, permutations=200, scores="logits")
    assert found.environment.engine == "torch"
    assert found.prediction == chance(small_network(), to_tensor(WIDE.resize((8, 8))))
    with pytest.raises(UsageError, match="needs the package openvino"):
        rle_cli.explain(WIDE, "own.onnx")


def zero_half(file):
    data = file.read_bytes()
    file.write_bytes(bytes(len(data) // 2) + data[len(data) // 2 :])


@pytest.mark.slow
def test_a_conversion_with_damaged_weights_is_rebuilt(monkeypatch):
    monkeypatch.setenv("RLE_CACHE_DIR", "cache")
    torch.export.save(torch.export.export(small_network(), (torch.zeros(1, 3, 8, 8),)), "own.pt2")
    for _ in range(2):
        found = rle_cli.explain(WIDE, "own.pt2", scores="logits", device="cpu", **BARELY | {"engine": "auto"})
        assert found.environment.engine == "openvino"
        assert found.prediction == chance(small_network(), to_tensor(WIDE.resize((8, 8))))
        (weights,) = Path("cache/openvino").glob("*/model.bin")
        zero_half(weights)


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / "value.json").write_text("[1]"),
        lambda folder: (folder / "value.json").unlink(),
        lambda folder: (folder / "checksums.json").unlink(),
        lambda folder: zero_half(folder / "checksums.json"),
        lambda folder: (folder / "refused.txt").touch(),
        lambda folder: shutil.rmtree(folder) or folder.touch(),
    ],
    ids=["changed", "missing", "no checksums", "damaged checksums", "stray file", "no folder"],
)
def test_a_damaged_cache_entry_is_absent_and_can_be_written_again(monkeypatch, damage):
    monkeypatch.setenv("RLE_CACHE_DIR", "cache")
    entry = CacheEntry("kind", "key")
    entry.write_json([0])
    damage(entry.folder)
    assert entry.read_json() is None
    entry.write(lambda folder: (folder / "value.json").write_text("[2]"))
    assert entry.read_json() == [2]
