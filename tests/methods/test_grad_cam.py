"""Grad-CAM against the paper's formula, worked out here at layers that are named by hand."""

import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
from PIL import Image

import rle_cli
from rle_cli.errors import UsageError
from rle_cli.methods.gradients.feature_maps import last_feature_layer
from tests.support import CAT, noise, toy

WIDE = noise(64, 96)
PLAIN = {"method": "gradcam", "image_size": "64x96", "scores": "logits", "mean": 0, "std": 1, "device": "cpu"}


def planes(picture):
    return torch.tensor(picture).permute(2, 0, 1)[None].contiguous() / 255


def by_hand(network, layer, given, score, as_maps=lambda cells: cells):
    kept = []
    with layer.register_forward_hook(lambda module, arguments, output: kept.append(output) or output.clone()):
        outputs = network(given.requires_grad_())
    (gradient,) = torch.autograd.grad(score(getattr(outputs, "logits", outputs)[0]), kept[-1])
    weights = as_maps(gradient).mean(dim=(2, 3), keepdim=True)
    cells = (weights * as_maps(kept[-1])).sum(dim=1, keepdim=True).relu()
    return torch.nn.functional.interpolate(cells, given.shape[2:], mode="bilinear")[0, 0].detach().numpy()


def assert_same_map(found, expected):
    assert expected.max() > 0
    np.testing.assert_allclose(found.heatmap, expected, atol=2e-4 * expected.max())


def tokens(rows, columns):
    return lambda cells: cells[:, -rows * columns :].reshape(1, rows, columns, -1).permute(0, 3, 1, 2)


class Small(torch.nn.Module):
    """It uses one ReLU three times, in place, and has a later branch that the scores do not use."""

    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.first = torch.nn.Conv2d(3, 6, 4, 4)
        self.second = torch.nn.Conv2d(6, 6, 2, 2)
        self.unused = torch.nn.Conv2d(6, 2, 1)
        self.relu = torch.nn.ReLU(inplace=True)
        self.head = torch.nn.Linear(6, 3)

    def features(self, pictures):
        return self.relu(self.second(self.relu(self.first(pictures))))

    def forward(self, pictures):
        features = self.features(pictures)
        self.unused(features)
        return self.head(self.relu(features.mean(dim=(2, 3))))


def class_activation_map(network, weights):
    """Under mean pooling and a linear head, Grad-CAM is the head's weights on the features, over the cells' count."""
    features = network.features(planes(WIDE))
    cells = torch.einsum("k,bkhw->bhw", weights, features).relu() / features[0, 0].numel()
    return torch.nn.functional.interpolate(cells[None], WIDE.shape[:2], mode="bilinear")[0, 0].detach().numpy()


def test_each_target_gets_the_map_of_its_own_logit():
    network = Small().eval()
    network.head.weight.data += 0.2
    results = rle_cli.Explainer(network, target=[0, 2], grid=2, **PLAIN).explain([WIDE])
    assert [found.target.index for found in results] == [0, 2]
    for found in results:
        expected = class_activation_map(network, network.head.weight[found.target.index])
        assert_same_map(found, expected)
        assert found.attributions == pytest.approx(expected.reshape(2, 32, 2, 48).mean(axis=(1, 3)).ravel(), rel=1e-3)
        assert found.output == pytest.approx(network(planes(WIDE))[0, found.target.index].item(), abs=1e-5)
        assert (found.scale, found.warning_codes, found.completeness_gap) == ("raw", [], None)


def test_against_takes_the_difference_of_two_logits():
    network = Small().eval()
    network.head.weight.data[0] += 0.3
    found = rle_cli.explain(WIDE, network, target=0, against=1, **PLAIN)
    assert_same_map(found, class_activation_map(network, network.head.weight[0] - network.head.weight[1]))


def test_an_empty_map_is_not_taken_for_a_model_that_stands_still():
    network = Small().eval()
    network.head.weight.data.fill_(-1)
    found = rle_cli.explain(WIDE, network, **PLAIN)
    assert (found.heatmap.any(), found.warnings[0].startswith("Grad-CAM's map is empty")) == (False, True)


def timm_vit(**options):
    sizes = {"img_size": (64, 96), "embed_dim": 16, "depth": 2, "num_heads": 2, "num_classes": 8}
    return timm.models.VisionTransformer(**sizes, **options)


def timm_swin():
    sizes = {"img_size": (64, 96), "embed_dim": 8, "depths": (1, 2), "num_heads": (1, 2), "num_classes": 8}
    return timm.models.SwinTransformer(window_size=4, **sizes)


def hugging_face(kind, **sizes):
    config = transformers.AutoConfig.for_model(kind, num_labels=8, **sizes)
    return transformers.AutoModelForImageClassification.from_config(config)


def last_named(network, ending):
    return [layer for name, layer in network.named_modules() if name.endswith(ending)][-1]


HF_VIT = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
ARCHITECTURES = {
    "timm ViT": (timm_vit, "blocks.1.norm1", tokens(4, 6)),
    "timm ViT with registers": (lambda: timm_vit(reg_tokens=4, qk_norm=True), "blocks.1.norm1", tokens(4, 6)),
    "timm ViT that pools its patches": (lambda: timm_vit(global_pool="avg"), "blocks.1", tokens(4, 6)),
    "timm ConViT": (
        lambda: timm.models.ConVit((64, 96), embed_dim=8, depth=1, num_heads=2, local_up_to_layer=0),
        "norm1",
        tokens(4, 6),
    ),
    "timm Swin": (timm_swin, "norm", lambda cells: cells.permute(0, 3, 1, 2)),
    "timm ConvNeXt": (lambda: timm.models.ConvNeXt(depths=[1] * 4, dims=[8] * 4), "stages.3", lambda cells: cells),
    "torchvision MobileNet": (
        lambda: torchvision.models.mobilenet_v2(width_mult=0.1, num_classes=8),
        "features",
        lambda cells: cells,
    ),
    "transformers ViT": (lambda: hugging_face("vit", image_size=(64, 96), **HF_VIT), "layernorm_before", tokens(4, 6)),
    "transformers Swin": (
        lambda: hugging_face("swin", embed_dim=8, depths=[1, 1], num_heads=[1, 2], window_size=4),
        "swin.layernorm",
        tokens(8, 12),
    ),
}


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_layer_is_the_one_that_users_pick(architecture):
    make, layer, as_maps = ARCHITECTURES[architecture]
    torch.manual_seed(0)
    network = make().eval()
    found = rle_cli.explain(WIDE, torch.nn.Sequential(network), **PLAIN)
    assert_same_map(found, by_hand(network, last_named(network, layer), planes(WIDE), torch.max, as_maps))


def test_torchvisions_vit_is_read_before_its_last_attention():
    network = torchvision.models.VisionTransformer(64, 16, 2, 2, 16, 16, num_classes=3).eval()
    torch.nn.init.normal_(network.heads.head.weight)
    layer = last_feature_layer(lambda pixels: network(pixels.permute(0, 3, 1, 2)), torch.rand(1, 64, 64, 3))
    assert layer.module is network.encoder.layers[-1].ln_1


@pytest.mark.slow
def test_on_resnet18_it_is_layer4s_map_and_can_be_evaluated(rle):
    network = timm.create_model("resnet18", pretrained=True).eval()
    given = timm.data.create_transform(**timm.data.resolve_model_data_config(network))(Image.open(CAT))[None]
    found = rle_cli.explain(CAT, "resnet18", method="gradcam", device="cpu")
    assert_same_map(found, by_hand(network, network.layer4, given, torch.max))
    options = ("--model", "resnet18", "--image-size", 64, "--engine", "torch", "--no-pictures", "--json")
    scores = rle("evaluate", CAT, "--methods", "gradcam", *options).record
    assert (scores["method"], scores["model_calls"], 0 < scores["irof"] < 1) == ("gradcam", 4, True)


def test_a_network_without_a_feature_map_is_refused():
    flat = torch.nn.Sequential(torch.nn.Identity(), torch.nn.Flatten(), torch.nn.Linear(WIDE.size, 3))
    with pytest.raises(UsageError, match="gradcam found no layer"):
        rle_cli.explain(WIDE, flat, **PLAIN)


def test_an_export_a_function_and_a_text_are_refused_by_name(rle):
    torch.export.save(torch.export.export(Small().eval(), (planes(WIDE),)), "own.pt2")
    for arguments, cause in [
        ((CAT, "--model", "own.pt2", "--engine", "torch"), "hides its layers"),
        ((CAT, *toy("corner")), "gradcam needs gradients"),
        (("--text", "not bad", *toy("sentiment")), "gradcam does not take text"),
    ]:
        ran = rle("explain", *arguments, "--method", "gradcam")
        assert (ran.status, cause in ran.err) == (2, True), ran.err
