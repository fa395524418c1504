"""Disjoint sets: of pieces that belong together, and of a mesh's connected vertices."""

from __future__ import annotations

from collections import defaultdict

import numpy as np


class Groups:
    """Union-find over the numbers below `count`."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def leader(self, index: int) -> int:
        parents = self._parents
        while parents[index] != index:
            parents[index] = index = parents[parents[index]]
        return index

    def join(self, first: int, second: int) -> None:
        self._parents[self.leader(second)] = self.leader(first)

    def together(self, first: int, second: int) -> bool:
        return self.leader(first) == self.leader(second)

    def lists(self) -> list[list[int]]:
        members = defaultdict(list)
        for index in range(len(self._parents)):
            members[self.leader(index)].append(index)
        return list(members.values())


def component_labels(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """For each of `count` nodes, the lowest node that the links from `first` to `second` join it to."""
    labels = np.arange(count)
    while len(apart := np.flatnonzero(first != second)):
        first, second = first.take(apart), second.take(apart)
        labels[np.maximum(first, second)] = np.minimum(first, second)
        while ((shorter := labels.take(labels)) != labels).any():
            labels = shorter
        first, second = labels.take(first), labels.take(second)
    return labels
