"""A converted transformer computes, after its last attention, only the token that its classifier reads."""

import numpy as np
import pytest
import torch

from rle_cli.models.engines.conversion import Sample, open_engine
from rle_cli.models.engines.openvino_engine import OpenVinoEngine


class Block(torch.nn.Module):
    def __init__(self, pool):
        super().__init__()
        torch.manual_seed(0)
        self.keys = torch.nn.Linear(6, 6)
        self.norm = torch.nn.LayerNorm(6)
        self.mlp = torch.nn.Sequential(torch.nn.Linear(6, 11), torch.nn.GELU(), torch.nn.Linear(11, 6))
        self.places = torch.nn.Parameter(torch.randn(5, 6))
        self.pool = pool

    def forward(self, tokens):
        tokens = tokens + (tokens @ self.keys(tokens).transpose(1, 2)).softmax(2) @ tokens
        return self.pool(tokens + self.mlp(self.norm(tokens + self.places)))


@pytest.mark.parametrize(
    ("pool", "computed"),
    [
        (lambda tokens: tokens[:, 0], 1),
        (lambda tokens: tokens[:, 1], 5),
        (lambda tokens: tokens[:, 0] + tokens.mean(1), 5),
    ],
)
def test_tokens_are_dropped_only_where_nothing_reads_them(pool, computed):
    network = Block(pool).eval().requires_grad_(False)
    checked, fresh = np.random.default_rng(0).normal(size=(2, 2, 5, 6)).astype(np.float32)
    graph = open_engine(None, lambda: Sample(network, [checked]), lambda graph: graph)
    (gelu,) = (node for node in graph.get_ops() if node.get_type_name() == "Gelu")
    assert list(gelu.output(0).shape) == [2, computed, 11]
    (found,) = OpenVinoEngine(graph, threads=1).outputs(np.ascontiguousarray, [fresh])
    np.testing.assert_allclose(found, network(torch.tensor(fresh)), atol=1e-5)
