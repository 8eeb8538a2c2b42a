"""Sparing a converted transformer the work that its classifier never reads.

A classifier that reads only the first token needs the others up to the last attention, and no further. What follows
that attention treats each token by itself, and is an eighth of DistilBERT's arithmetic.
"""

from typing import Any

import numpy as np
from openvino import opset13

_ELEMENTWISE = frozenset(
    {"Add", "Subtract", "Multiply", "Divide", "Power", "Sqrt", "Gelu", "Relu", "Swish", "Sigmoid", "Tanh", "Erf"}
)
_TOKEN_AXIS = -2  # of (inputs, tokens, channels), and of whatever is broadcast against that


def drop_unread_tokens(graph: Any) -> None:
    """Change an OpenVINO model, so that it takes the first token as early as that gives the same outputs."""
    # The nodes that read only the first token of their inputs. Going backwards, a node's readers come before it.
    narrow: set[int] = set()
    tokenwise: dict[int, Any] = {}  # those of them that still compute every token
    for node in reversed(graph.get_ordered_ops()):
        if _takes_first_token(node):
            narrow.add(node.get_instance_id())
        elif _is_tokenwise(node) and _readers(node) <= narrow:
            narrow.add(node.get_instance_id())
            tokenwise[node.get_instance_id()] = node
    for node in tokenwise.values():
        for port in _token_ports(node):
            source = port.get_source_output()
            if source.get_node().get_instance_id() not in tokenwise and _has_several_tokens(source):
                first_token = opset13.gather(source, np.array([0]), np.array(_TOKEN_AXIS))
                port.replace_source_output(first_token.output(0))
    graph.validate_nodes_and_infer_types()


def _takes_first_token(node: Any) -> bool:
    """As `hidden[:, 0]` does."""
    if node.get_type_name() != "Gather" or _rank(node.input(0)) != 3:
        return False
    return _constant(node, 1) == 0 and _constant(node, 2) in (1, _TOKEN_AXIS)


def _is_tokenwise(node: Any) -> bool:
    """Whether each token of its (inputs, tokens, channels) output depends on that token alone."""
    if node.get_output_size() != 1 or _rank(node.output(0)) != 3:
        return False
    kind = node.get_type_name()
    if kind == "MatMul":  # a linear layer
        return _rank(node.input(1)) == 2 and not node.get_attributes()["transpose_a"]
    if kind == "MVN":  # a layer norm
        return _constant(node, 1) in ([-1], [2])
    return kind in _ELEMENTWISE


def _readers(node: Any) -> set[int]:
    return {port.get_node().get_instance_id() for port in node.output(0).get_target_inputs()}


def _token_ports(node: Any) -> list[Any]:
    """A node's inputs, without a linear layer's weights or a norm's axes."""
    if node.get_type_name() in _ELEMENTWISE:
        return node.inputs()
    return [node.input(0)]


def _has_several_tokens(source: Any) -> bool:
    if _rank(source) < 2:
        return False
    tokens = source.get_partial_shape()[_rank(source) + _TOKEN_AXIS]
    return tokens.is_dynamic or tokens.get_length() > 1


def _rank(port: Any) -> int:
    """-1 if it is not known."""
    rank = port.get_partial_shape().rank
    return rank.get_length() if rank.is_static else -1


def _constant(node: Any, position: int) -> Any:
    """An input's value as a number or a list, or None if it is computed."""
    source = node.input_value(position).get_node()
    return source.get_data().tolist() if source.get_type_name() == "Constant" else None
