import networkx as nx
import numpy as np
import pytest

from rle_cli.core import Grid, Spans
from rle_cli.methods.rle.adjacency import adjacency
from rle_cli.methods.rle.grid.instruments import Instruments
from rle_cli.methods.rle.shuffles import distinct_rows, full_shuffles, graded_shuffles


@pytest.mark.parametrize(
    ("slots", "edges"),
    [
        (nx.path_graph(9), Spans(n=9).edges),
        (nx.convert_node_labels_to_integers(nx.grid_2d_graph(5, 5), ordering="sorted"), Grid(side=5).edges),
    ],
)
def test_adjacency_equals_networkx(slots, edges):
    n = len(slots)
    layouts = full_shuffles(np.zeros(n, dtype=int), 100, np.random.default_rng(0))
    for layout, cells in zip(layouts, adjacency(layouts, edges).toarray(), strict=True):
        parts = nx.relabel_nodes(slots, dict(enumerate(layout.tolist())))
        parts.add_nodes_from(range(n))
        assert (cells.reshape(n, n) == np.triu(nx.to_numpy_array(parts, range(n)), 1)).all()


def test_graded_shuffles_redraw_each_slot_at_the_rate():
    layouts, rates = graded_shuffles(10, 20_000, np.random.default_rng(0))
    moved = (layouts != np.arange(10)).mean(axis=1)
    assert np.polyfit(rates, moved, 1) == pytest.approx([0.9, 0], abs=0.01)
    assert np.bincount(layouts[:, 0])[1:] / 20_000 == pytest.approx([0.05] * 9, abs=0.006)
    assert (graded_shuffles(10, 50, np.random.default_rng(0))[0] == layouts[:50]).all()


@pytest.mark.parametrize("edges_at_once", [100, 100_000])
def test_sparse_instruments_equal_their_dense_definition(monkeypatch, edges_at_once):
    monkeypatch.setattr("rle_cli.methods.rle.grid.instruments._EDGES_AT_ONCE", edges_at_once)
    rng, edges = np.random.default_rng(0), Grid(side=3).edges
    layouts, rates = graded_shuffles(9, 200, rng)
    chances = (1 - rates)[:, None, None] * np.eye(9) + rates[:, None, None] / 9
    centred = np.eye(9)[layouts] - chances
    z = np.einsum("mei,mej->mij", centred[:, edges[:, 0]], centred[:, edges[:, 1]])
    z = np.triu(z + z.transpose(0, 2, 1), 1)
    firsts, copy_of = distinct_rows(layouts)
    distinct = layouts[firsts]
    m = len(distinct)
    assert m < len(layouts)
    z = np.stack([z[copy_of == row].sum(axis=0) for row in range(m)])
    residuals = rng.choice([-2.0, 2.0], m)
    evidence = Instruments(layouts, rates, distinct, copy_of, edges).evidence(
        np.arange(m), residuals, np.ones(m), np.zeros((9, 9))
    )
    adjacent = adjacency(distinct, edges).toarray().reshape(-1, 9, 9)
    assert evidence.signal == pytest.approx(np.tensordot(residuals, z, 1), abs=1e-3)
    assert evidence.exposure == pytest.approx((z * adjacent).sum(axis=0), abs=1e-3)
    assert evidence.noise == pytest.approx(4 * (z**2).sum(axis=0), abs=1e-3)
