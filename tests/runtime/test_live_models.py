"""An Explainer follows a model that its caller goes on training."""

import numpy as np
import pytest
import torch

import rle_cli


def test_new_weights_give_the_new_prediction():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(3, 2))
    explainer = rle_cli.Explainer(
        network, image_size=16, mean=0, std=1, grid=2, target=1, engine="torch", method="random"
    )
    white = np.full((16, 16, 3), 255, np.uint8)
    for _ in range(2):
        expected = network(torch.ones(1, 3, 16, 16)).softmax(1)[0, 1].item()
        assert explainer.explain(white)[0].prediction == pytest.approx(expected, abs=1e-6)
        network[2].weight.data[1] += 1
