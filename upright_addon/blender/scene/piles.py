"""Assets that take up one spot, as those imported one after another do, and as a heap does."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ...core.groups import Groups, component_labels
from .contacts import SAME_SPOT, runs_through
from .pieces import Piece

CROWD = 4  # this many pieces in one spot are hardly one asset's layers
SURE_PILE = 12  # and this many are a pile whatever lies around them
MOST = 0.6  # the share of a cluster that must be crowded, and of a crowd that may be plain
ORIGIN_REACH = 0.1  # of its size: how far outside a whole asset its origin may lie
SEAM_EDGES = 3  # shared by two pieces that were cut from one surface


def find_piled(pieces: Sequence[Piece], pairs: np.ndarray) -> np.ndarray:
    """Mask of the pieces in piles. The (n, 2) `pairs` are those that lie near each other."""
    piled = np.zeros(len(pieces), bool)
    if not len(pairs):
        return piled
    involved, ends = np.unique(pairs, return_inverse=True)
    some, ends = [pieces[index] for index in involved], ends.reshape(-1, 2)
    holds, together = _in_one_spot(some, ends)
    company = 1 + np.bincount(ends[together].ravel(), minlength=len(some))
    crowded = company >= CROWD
    # A piece whose origin lies elsewhere is known by the crowd in its middle.
    amid = np.bincount(ends[holds & crowded[ends[:, ::-1]]], minlength=len(some)) >= CROWD

    clusters = defaultdict(list)
    for index, label in enumerate(component_labels(len(some), *ends.T).tolist()):
        clusters[label].append(index)
    for cluster in clusters.values():
        crowd = [some[index].is_plain for index in cluster if crowded[index]]
        if len(crowd) >= min(SURE_PILE, MOST * len(cluster)) and np.mean(crowd) < MOST:
            piled[involved[cluster]] = (crowded | amid)[cluster]
        elif len(cluster) < CROWD and (company[cluster] > 1).all():
            piled[involved[cluster]] = any(
                runs_through(some[a], some[b]) for a in cluster for b in cluster if a != b
            )
    return piled


def _in_one_spot(pieces: Sequence[Piece], pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each end of a pair has the other's centre in its box, and whether the two share a spot."""
    axes, centres, halves = (
        np.array(column) for column in zip(*(piece.box for piece in pieces), strict=True)
    )
    matrices, sizes = np.array([piece.matrix[:3] for piece in pieces]), 2 * np.linalg.norm(halves, axis=1)

    def distances(boxes: np.ndarray, points: np.ndarray) -> np.ndarray:
        along = np.einsum("ni,nij->nj", points - centres[boxes], axes[boxes])
        return np.linalg.norm(np.maximum(np.abs(along) - halves[boxes], 0), axis=1)

    first, second = pairs.T
    holds = np.column_stack([distances(first, centres[second]), distances(second, centres[first])]) == 0
    on_origin = distances(np.arange(len(pieces)), matrices[:, :, 3]) < ORIGIN_REACH * sizes
    difference = np.abs(matrices[first] - matrices[second])
    same_origin = difference[:, :, 3].max(axis=1) < SAME_SPOT * sizes[pairs].max(axis=1)
    stacked = holds.all(axis=1)
    is_block = _asked(pieces, pairs[stacked & ~same_origin], "is_block")  # a mattress and its blanket
    together = (stacked & (same_origin | ~is_block[pairs].any(axis=1))) | (
        same_origin & on_origin[pairs].all(axis=1)
    )
    # The parts of one file share an origin too, but each lies off to its own side of it.
    is_one_file = difference.max(axis=(1, 2)) <= 1e-5
    is_centred = _asked(pieces, pairs[together & is_one_file], "is_on_its_origin")
    is_centred &= ~_asked(pieces, pairs[together & is_one_file], "is_child")
    return holds, together & (~is_one_file | is_centred[pairs].all(axis=1))


def _asked(pieces: Sequence[Piece], indices: np.ndarray, question: str) -> np.ndarray:
    """Mask of the pieces with this property, which is measured only at these indices."""
    answers, wanted = np.zeros(len(pieces), bool), np.unique(indices)
    answers[wanted] = [getattr(pieces[index], question) for index in wanted]
    return answers


def join_seams(pieces: Sequence[Piece], piled: np.ndarray, groups: Groups) -> None:
    """Join pieces cut from one surface, as by material: they fill one spot, yet are one asset."""
    # An asset that was imported twice also shares its edges, so copies are left out.
    indices = [index for index in np.flatnonzero(piled) if pieces[index].original is pieces[index]]
    if len(indices) < 2:
        return
    rims = [pieces[index].open_edges() for index in indices]
    edges, owners = np.concatenate(rims), np.repeat(indices, [len(rim) for rim in rims])
    order = np.argsort(edges, kind="stable")
    shared = np.flatnonzero(np.diff(edges[order]) == 0)
    pairs = np.stack([owners[order[shared]], owners[order[shared + 1]]], axis=1)
    for (first, second), count in zip(*np.unique(pairs, axis=0, return_counts=True), strict=True):
        if count >= SEAM_EDGES:
            groups.join(first, second)
