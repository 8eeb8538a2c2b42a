"""The relation graph: which pairs count, and the groups that they form."""

from collections.abc import Sequence
from typing import Any

import networkx as nx
import numpy as np

from rle_cli.core import Array, Interactions
from rle_cli.plaintext import printable
from rle_cli.results.record import Interaction, Pair, Record
from rle_cli.stats import above_noise, noise_threshold

_UNTESTED_PAIRS = 20
# An exact method has no noise to stand above, only rounding.
_NEGLIGIBLE = 1e-6


def find_interactions(families: Sequence[Interactions]) -> list[Interaction]:
    found = [
        Interaction(of=family.of, members=members, kind=family.kind, value=value, stderr=stderr, in_input=in_input)
        for family in families
        if family.kind != "directed"
        for members, value, stderr, in_input in _standing_out(family)
    ]
    return sorted(found, key=lambda interaction: -abs(interaction.value))


def find_pairs(families: Sequence[Interactions]) -> list[Pair]:
    """The interactions that are pairs of parts, as the matrices hold them, and turned to their stronger order."""
    by_kind, pairs = {family.kind: family for family in families if family.fills_a_matrix}, []
    directed = by_kind.pop("directed", None)
    for kind, family in by_kind.items():
        standing = _standing_out(family)
        order = (
            directed.matrices(directed.members.max() + 1)[:2] if directed and kind == "adjacent" and standing else None
        )
        for members, value, stderr, in_input in standing:
            pair = Pair(parts=members, kind=kind, value=family.share * value, stderr=stderr and family.share * stderr)
            pairs.append(_orient(pair, *order, noise_threshold(len(standing), 0.05), in_input) if order else pair)
    return pairs


def _standing_out(family: Interactions) -> list[tuple[Any, float, float | None, Any]]:
    values, stderr = family.values, family.stderr
    cells = family.share * np.abs(values)
    real = cells > _NEGLIGIBLE * max(cells.max(initial=0), 0 if family.own is None else np.abs(family.own).max())
    real &= np.abs(values) >= family.smallest
    if stderr is not None:
        real &= above_noise(values, stderr, family.freedom)
    strongest = [k for k in np.argsort(-cells, kind="stable") if real[k]][: _UNTESTED_PAIRS if stderr is None else None]
    errors, formed = (np.broadcast_to(np.array(column), values.shape).tolist() for column in (stderr, family.in_input))
    return [(family.members[k].tolist(), values[k], errors[k], formed[k]) for k in strongest]


def _orient(pair: Pair, directed: Array, stderr: Any, threshold: float, in_input: bool | None) -> Pair:
    i, j = pair.parts
    lead = np.sign(pair.value) * (directed[i, j] - directed[j, i])
    if abs(lead) <= threshold * np.hypot(stderr[i, j], stderr[j, i]):
        return pair
    # Neighbours' value is for the order in which they are written.
    return pair.model_copy(update={"parts": (i, j) if lead > 0 or in_input else (j, i), "directed": True})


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
