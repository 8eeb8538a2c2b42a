"""The relation graph: which pairs count, and the groups that they form."""

import networkx as nx
import numpy as np

from rle_cli.core import Array, Estimate
from rle_cli.plaintext import printable
from rle_cli.results.record import Pair, Record, Relation
from rle_cli.stats import above_noise, noise_threshold

_UNTESTED_PAIRS = 20
# An exact method has no noise to stand above, only rounding.
_NEGLIGIBLE = 1e-6


def find_pairs(estimate: Estimate, relation: Relation) -> list[Pair]:
    if estimate.relations is None:
        return []
    pairs = _standing_out(estimate.relations, estimate.relations_stderr, relation)
    if estimate.directed is not None and estimate.directed_stderr is not None:
        threshold = noise_threshold(len(pairs), 0.05)
        pairs = [_orient(pair, estimate.directed, estimate.directed_stderr, threshold) for pair in pairs]
    if estimate.together is not None:
        pairs += _standing_out(estimate.together, estimate.together_stderr, "together")
    return pairs


def _standing_out(matrix: Array, stderr: Array | None, kind: Relation) -> list[Pair]:
    rows, columns = np.triu_indices(len(matrix), 1)
    values = matrix[rows, columns]
    real = np.abs(values) > _NEGLIGIBLE * np.abs(matrix).max()
    if stderr is not None:
        real &= above_noise(values, stderr[rows, columns])
    strongest = [k for k in np.argsort(-np.abs(values), kind="stable") if real[k]]
    return [
        Pair(
            parts=(rows[k], columns[k]),
            kind=kind,
            value=values[k],
            stderr=None if stderr is None else stderr[rows[k], columns[k]],
        )
        for k in (strongest[:_UNTESTED_PAIRS] if stderr is None else strongest)
    ]


def _orient(pair: Pair, directed: Array, stderr: Array, threshold: float) -> Pair:
    i, j = pair.parts
    lead = np.sign(pair.value) * (directed[i, j] - directed[j, i])
    if abs(lead) <= threshold * np.hypot(stderr[i, j], stderr[j, i]):
        return pair
    return pair.model_copy(update={"parts": (i, j) if lead > 0 else (j, i), "directed": True})


def find_groups(pairs: list[Pair]) -> list[list[int]]:
    """Communities by greedy modularity, the most tightly bound first."""
    graph = nx.Graph()
    for pair in reversed(pairs):
        graph.add_edge(*pair.parts, weight=abs(pair.value))
    if not pairs:
        return []
    groups = [sorted(group) for group in nx.community.greedy_modularity_communities(graph, "weight") if len(group) > 1]
    return sorted(groups, key=lambda group: -graph.subgraph(group).size("weight"))


def relation_graph(record: Record) -> nx.Graph:
    """Every part as a node, and the record's pairs as edges."""
    graph = nx.Graph(input=printable(record.input), target=printable(record.target.label), scale=record.scale)
    group_of = {part: number for number, group in enumerate(record.groups, 1) for part in group}
    for part, name in enumerate(record.parts):
        graph.add_node(part, label=printable(name), attribution=record.attributions[part], group=group_of.get(part, 0))
        if record.stderr:
            graph.nodes[part]["stderr"] = record.stderr[part]
    for pair in reversed(record.pairs):  # where a pair is of both kinds, adjacency sets the weight
        # Gephi's layouts need a positive weight, so the sign goes in `effect`.
        graph.add_edge(*pair.parts, weight=abs(pair.value), effect=pair.value, kind=pair.kind)
        if pair.stderr is not None:
            graph.edges[pair.parts]["stderr"] = pair.stderr
    return graph
