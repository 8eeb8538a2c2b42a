import shutil
from pathlib import Path

import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from PIL import Image
from safetensors.torch import save_file

import rle_cli
from rle_cli.core import Grid, ignore_progress
from rle_cli.errors import UsageError
from rle_cli.methods.rle.shuffles import full_shuffles
from rle_cli.modalities.image.crop import Crop
from rle_cli.modalities.image.patches import Patches
from rle_cli.models.engines import conversion, devices
from rle_cli.models.loading import load_model
from rle_cli.settings import make_settings
from tests.support import CAT, noise

pytestmark = pytest.mark.slow

PHOTO = Image.open(CAT)
BARELY = {"method": "random"}  # one model call, which is all that a prediction takes


def assert_predicts(found, network, pixels):
    with torch.no_grad():
        expected = network.eval()(pixels[None]).softmax(1)[0]
    assert found.target.index == expected.argmax()
    assert found.prediction == pytest.approx(expected.max().item(), abs=1e-4)


def timm_transform(network):
    return timm.data.create_transform(**timm.data.resolve_model_data_config(network))


def small_network(channels=3):
    torch.manual_seed(0)
    layers = torch.nn.Conv2d(channels, 4, 3), torch.nn.ReLU(), torch.nn.AdaptiveAvgPool2d(3), torch.nn.Flatten()
    return torch.nn.Sequential(*layers, torch.nn.Linear(36, 3))


def test_resnet_50_on_the_tuned_path_equals_timm():
    network = timm.create_model("resnet50", pretrained=True)
    found = rle_cli.explain(CAT, **BARELY)
    assert_predicts(found, network, timm_transform(network)(PHOTO))
    assert (found.environment.engine, found.model.name) == ("openvino", "timm/resnet50.a1_in1k")
    assert "cat" in found.target.label


@pytest.mark.parametrize(
    ("name", "engine"), [("microsoft/resnet-50", "openvino"), ("google/vit-base-patch16-224", "torch")]
)
def test_hugging_face_models_equal_their_pipelines(name, engine):
    expected = transformers.pipeline("image-classification", name, device="cpu")(PHOTO)[0]
    found = rle_cli.explain(CAT, name, device="cpu", engine="auto" if engine == "openvino" else engine, **BARELY)
    assert (found.target.label, found.environment.engine) == (expected["label"], engine)
    assert found.prediction == pytest.approx(expected["score"], abs=1e-4)


@pytest.mark.parametrize("mode", ["center", "squash", "border"])
@pytest.mark.parametrize("shape", [(300, 451), (333, 100), (32, 32), (40, 900)])
def test_crops_equal_timms(mode, shape):
    image = Image.fromarray(noise(*shape))
    expected = timm.data.create_transform(
        64, crop_pct=0.9, crop_mode=mode, interpolation="bicubic", mean=(0, 0, 0), normalize=False
    )(image)
    assert (Crop((64, 64), (71, 71), mode)(image) == expected.permute(1, 2, 0).numpy()).all()


def test_a_torchvision_model_uses_its_own_weights_labels_and_steps(monkeypatch):
    # Its host may be out of reach, so the download is stood in for by its place in torch's cache.
    weights = torchvision.models.SqueezeNet1_1_Weights.DEFAULT
    torch.manual_seed(0)
    network = torchvision.models.squeezenet1_1()
    monkeypatch.setenv("TORCH_HOME", str(Path.cwd()))
    Path("hub/checkpoints").mkdir(parents=True)
    torch.save(network.state_dict(), Path("hub/checkpoints", weights.url.rpartition("/")[2]))
    found = rle_cli.explain(CAT, "torchvision:squeezenet1_1", engine="torch", **BARELY)
    assert_predicts(found, network, weights.transforms()(PHOTO))
    assert found.target.label == weights.meta["categories"][found.target.index]


def test_own_weights_in_timm_with_one_channel_and_labels():
    torch.manual_seed(0)
    network = timm.create_model("resnet18", num_classes=3, in_chans=1)
    save_file(network.state_dict(), "own.safetensors")
    Path("labels.json").write_text('{"dog": 1, "cat": 0, "hen": 2}')
    found = rle_cli.explain(
        CAT, "resnet18", weights="own.safetensors", labels="labels.json", mean=0.5, std=0.25, engine="torch", **BARELY
    )
    transform = timm.data.create_transform(224, crop_pct=0.95, interpolation="bicubic", mean=(0.5,), std=(0.25,))
    assert_predicts(found, network, transform(PHOTO.convert("L")))
    assert found.target.label == ["cat", "dog", "hen"][found.target.index]


def test_own_weights_in_torchvision_from_a_training_checkpoint():
    torch.manual_seed(0)
    network = torchvision.models.resnet18(num_classes=2)
    torch.save(
        {"epoch": 3, "state_dict": {f"module.{key}": value for key, value in network.state_dict().items()}}, "own.pt"
    )
    found = rle_cli.explain(CAT, "torchvision:resnet18", weights="own.pt", labels="no,yes", engine="torch", **BARELY)
    assert_predicts(found, network, torchvision.models.ResNet18_Weights.DEFAULT.transforms()(PHOTO))
    with pytest.raises(UsageError, match="does not fit"):
        rle_cli.explain(CAT, "torchvision:resnet34", weights="own.pt")


@pytest.mark.parametrize(("channels", "batch", "engine"), [(3, 1, "auto"), (1, 3, "torch")])
def test_an_export_gives_its_own_size_and_channels(channels, batch, engine):
    network = small_network(channels).eval()
    torch.export.save(torch.export.export(network, (torch.zeros(batch, channels, 20, 28),)), "own.pt2")
    found = rle_cli.explain(CAT, "own.pt2", mean=0.4, std=0.2, grid=2, permutations=20, engine=engine)
    resized = PHOTO.convert("L" if channels == 1 else "RGB").resize((28, 20), Image.Resampling.BICUBIC)
    assert_predicts(found, network, (torchvision.transforms.functional.to_tensor(resized) - 0.4) / 0.2)
    assert found.heatmap.shape == (20, 28)
    assert found.environment.engine == ("torch" if engine == "torch" else "openvino")


def test_a_live_module_is_left_as_it_was():
    network = small_network()
    found = rle_cli.explain(PHOTO, network, engine="torch", **BARELY)
    assert network.training
    assert all(parameter.requires_grad for parameter in network.parameters())
    assert "--mean and --std" in found.warnings[0]
    assert_predicts(found, network, torchvision.transforms.functional.to_tensor(PHOTO.resize((224, 224))))


def shuffled_outputs(**options):
    model = load_model(make_settings({"model": "resnet18", "image_size": 96, **options}), "image")
    picture, model = model.prepare(PHOTO), model.reduced() if "precision" in options else model
    return model.predict(
        Patches(picture, Grid(side=7), picture).build(
            full_shuffles(np.zeros(49, dtype=int), 9, np.random.default_rng(0))
        ),
        ignore_progress,
    ), model


def test_the_engines_agree_and_the_conversion_is_cached(monkeypatch, tmp_path):
    monkeypatch.setenv("RLE_CACHE_DIR", str(tmp_path / "cache"))
    expected, _ = shuffled_outputs(device="cpu", engine="torch")
    assert shuffled_outputs(device="cpu")[0] == pytest.approx(expected, abs=1e-3)
    with monkeypatch.context() as patch:
        patch.delattr(conversion, "_convert")
        assert shuffled_outputs(device="cpu")[0] == pytest.approx(expected, abs=1e-3)
    (description,) = tmp_path.glob("cache/openvino/*/model.xml")
    shutil.copy(CAT, description)  # a damaged cache is rebuilt
    assert shuffled_outputs(device="cpu")[0] == pytest.approx(expected, abs=1e-3)


def test_bfloat16_runs_in_openvino_where_the_processor_has_it():
    expected, _ = shuffled_outputs(device="cpu")
    found, model = shuffled_outputs(device="cpu", precision="bfloat16")
    assert model.engine == ("openvino" if devices.has_bfloat16("cpu") else "torch")
    assert 1e-3 < np.std(found - expected) / np.std(expected) < 0.1


class Branching(torch.nn.Module):
    def forward(self, pictures):
        means = pictures.mean(dim=(2, 3))
        return means if means.sum().item() > 0 else -means


class TwoFaced(torch.nn.Module):
    def forward(self, pictures):
        return pictures.mean(dim=(2, 3)) * (2 if torch.compiler.is_exporting() else 1)


@pytest.mark.parametrize(("network", "reason"), [(Branching(), "does not convert"), (TwoFaced(), "differ from torch")])
def test_torch_takes_over_and_says_so(network, reason):
    found = rle_cli.explain(PHOTO, network, device="cpu", mean=0, **BARELY)
    assert found.environment.engine == "torch"
    assert reason in found.warnings[0]
    assert_predicts(found, network, torchvision.transforms.functional.to_tensor(PHOTO.resize((224, 224))))


NEEDS_CARD = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA card")


@pytest.mark.parametrize(
    ("device", "precision"),
    [
        ("cpu", "bfloat16"),
        *(pytest.param("cuda", precision, marks=NEEDS_CARD) for precision in ("float32", "bfloat16", "float16")),
    ],
)
def test_other_devices_and_precisions_agree_with_the_cpu(device, precision):
    # Random weights, so that this runs on a machine with a card and no network.
    torch.manual_seed(0)
    network, options = (
        small_network(),
        {"image_size": 32, "grid": 3, "permutations": 200, "engine": "torch", "scores": "raw", "target": 0},
    )
    expected = rle_cli.explain(PHOTO, network, device="cpu", **options)
    found = rle_cli.explain(PHOTO, network, device=device, precision=precision, **options)
    assert (found.environment.device, found.environment.precision) == (device, precision)
    assert np.corrcoef(found.attributions, expected.attributions)[0, 1] > 0.95


def test_two_classes_with_one_name_are_both_listed():
    with pytest.raises(UsageError, match=r"134 \(crane.*517 \(crane"):
        rle_cli.explain(CAT, "resnet18", target="crane", engine="torch")
