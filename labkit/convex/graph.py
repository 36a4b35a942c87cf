"""The problem as a weighted graph, and the smaller graph left when rows are fused."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from labkit.convex.kernels import kernel


class Graph(NamedTuple):
    """Each node stands for `sizes` rows that share a centroid and whose mean is `points`."""

    points: np.ndarray
    sizes: np.ndarray
    ends: np.ndarray  # the two nodes of each edge
    weights: np.ndarray
    scatter: float  # half the squared distances from the rows to their nodes' means


@kernel
def components(graph: Graph, loads: np.ndarray, most: float) -> np.ndarray:
    """Label, in order of first appearance, the groups joined by edges with loads up to `most`."""
    n_nodes, ends = len(graph.points), graph.ends
    parent = np.arange(n_nodes)
    for edge in range(len(ends)):
        if loads[edge] <= most:
            a, b = parent[ends[edge, 0]], parent[ends[edge, 1]]
            while a != b:
                a, b = max(a, b), min(a, b)
                above, parent[a] = parent[a], min(parent[a], b)
                a = b if above == a else above
            parent[ends[edge, 0]] = parent[ends[edge, 1]] = a  # a short cut for next time
    count = 0
    for node in range(n_nodes):
        if parent[node] == node:
            parent[node] = count
            count += 1
        else:
            parent[node] = parent[parent[node]]
    return parent


def overlay(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Label the groups of rows that are together in both partitions."""
    return pd.factorize(first * len(first) + second)[0]


@kernel
def pooled(points: np.ndarray, sizes: np.ndarray, labels: np.ndarray) -> tuple:
    """The mean and size of each group, and half the squared distances to those means."""
    count, p = labels.max() + 1, points.shape[1]
    means, totals, scatter = np.zeros((count, p)), np.zeros(count), 0.0
    for node, group in enumerate(labels):
        before = totals[group]
        totals[group] += sizes[node]
        share = sizes[node] / totals[group]
        for c in range(p):
            step = points[node, c] - means[group, c]
            means[group, c] += share * step
            scatter += 0.5 * before * share * step * step
    return means, totals, scatter


@kernel
def contract(graph: Graph, flows: np.ndarray, labels: np.ndarray) -> tuple[Graph, np.ndarray]:
    """Make each group one node. Edges between the same two groups add up, as do their flows."""
    points, sizes, scatter = pooled(graph.points, graph.sizes, labels)
    ends, weights = np.empty_like(graph.ends), np.empty_like(graph.weights)
    sums, count = np.empty_like(flows), 0
    latest, earlier = np.full(len(sizes), -1), np.empty(len(ends), np.int64)  # a list per group
    for edge in range(len(ends)):
        a, b = labels[graph.ends[edge, 0]], labels[graph.ends[edge, 1]]
        if a == b:
            continue
        low, high, sign = (a, b, 1.0) if a < b else (b, a, -1.0)
        slot = latest[high]
        while slot >= 0 and ends[slot, 0] != low:
            slot = earlier[slot]
        if slot < 0:
            slot, count = count, count + 1
            earlier[slot], latest[high] = latest[high], slot
            ends[slot, 0], ends[slot, 1], weights[slot] = low, high, 0.0
            for c in range(flows.shape[1]):
                sums[slot, c] = 0.0
        weights[slot] += graph.weights[edge]
        for c in range(flows.shape[1]):
            sums[slot, c] += sign * flows[edge, c]
    return Graph(points, sizes, ends[:count], weights[:count], graph.scatter + scatter), sums[
        :count
    ]


@kernel
def objective(graph: Graph, lam: float, labels: np.ndarray, centres: np.ndarray) -> float:
    """The objective when each node's centroid is `centres[labels[node]]`."""
    fit = penalty = 0.0
    for node in range(len(labels)):
        for c in range(centres.shape[1]):
            fit += graph.sizes[node] * (graph.points[node, c] - centres[labels[node], c]) ** 2
    for edge in range(len(graph.ends)):
        a, b, squared = labels[graph.ends[edge, 0]], labels[graph.ends[edge, 1]], 0.0
        for c in range(centres.shape[1]):
            squared += (centres[a, c] - centres[b, c]) ** 2
        penalty += graph.weights[edge] * np.sqrt(squared)
    return graph.scatter + 0.5 * fit + lam * penalty
