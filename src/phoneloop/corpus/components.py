"""Connected components, by union-find. Importing SciPy's would slow every `check`."""

from collections.abc import Iterable
from typing import Any, TypeVar

Node = TypeVar("Node", bound=int | tuple[Any, ...])


def components(edges: Iterable[tuple[Node, Node]]) -> dict[Node, Node]:
    """For each node on an edge, the least node of its component."""
    parents: dict[Node, Node] = {}

    def root(node: Node) -> Node:
        while parents.setdefault(node, node) != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for edge in edges:
        least, other = sorted(map(root, edge))
        parents[other] = least
    return {node: root(node) for node in parents}
