"""The dual problem: flows along the edges, each no longer than lambda times the edge's weight.

A flow moves the centroids at its two ends towards each other. Any such flows give a lower bound on
the objective, and the best give its minimum. An edge with room to spare has closed its gap.
"""

import numpy as np
from numba.extending import register_jitable

from labkit.compute import summing_kernel
from labkit.convex.graph import Graph, components, pooled


@summing_kernel
def moves(graph: Graph, flows: np.ndarray) -> np.ndarray:
    """How far the flows carry each centroid from its node's mean."""
    moved = np.zeros_like(graph.points)
    for edge in range(len(flows)):
        i, j = graph.ends[edge, 0], graph.ends[edge, 1]
        for c in range(flows.shape[1]):
            moved[i, c] -= flows[edge, c]
            moved[j, c] += flows[edge, c]
    for node in range(len(moved)):
        for c in range(flows.shape[1]):
            moved[node, c] /= graph.sizes[node]
    return moved


@register_jitable(forceinline=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
def _sweep(graph, lam, flows, last, U, momentum, slack, p):
    for edge in range(len(flows)):
        i, j = graph.ends[edge, 0], graph.ends[edge, 1]
        give_i, give_j = 1 / graph.sizes[i], 1 / graph.sizes[j]
        step, limit, length = 1 / (give_i + give_j), lam * graph.weights[edge], 0.0
        for c in range(p):
            ahead = flows[edge, c] + momentum * (flows[edge, c] - last[edge, c])
            last[edge, c] = ahead
            length += (ahead + step * (U[i, c] - U[j, c])) ** 2
        slack[edge] = length
        shrink = limit / np.sqrt(length) if length > limit * limit else 1.0
        for c in range(p):
            ahead = last[edge, c]
            flow = shrink * (ahead + step * (U[i, c] - U[j, c]))
            U[i, c] -= give_i * (flow - ahead)
            U[j, c] += give_j * (flow - ahead)
            last[edge, c], flows[edge, c] = flows[edge, c], flow


@summing_kernel
def ascend(graph, lam, flows, last, run, sweeps):
    U, before = graph.points + moves(graph, flows), graph.points + moves(graph, last)
    wanted, p = np.empty(len(flows)), flows.shape[1]
    for _ in range(sweeps):
        momentum = run / (run + 3)
        for node in range(len(U)):
            for c in range(p):
                now = U[node, c]
                U[node, c] += momentum * (now - before[node, c])
                before[node, c] = now
        if p == 2:
            _sweep(graph, lam, flows, last, U, momentum, wanted, 2)
        else:
            _sweep(graph, lam, flows, last, U, momentum, wanted, p)
        gain = 0.0
        for node in range(len(U)):
            for c in range(p):
                gain += (
                    graph.sizes[node]
                    * (before[node, c] - U[node, c])
                    * (before[node, c] + U[node, c])
                )
        run = run + 1 if gain > 0 else 0
    return run, np.sqrt(wanted) / (lam * graph.weights)


@summing_kernel
def assess(graph, lam, flows, labels):
    moved = moves(graph, flows)
    centres, _, gap = pooled(graph.points + moved, graph.sizes, labels)
    objective = graph.scatter
    for node in range(len(labels)):
        for c in range(flows.shape[1]):
            objective += (
                0.5 * graph.sizes[node] * (graph.points[node, c] - centres[labels[node], c]) ** 2
            )
    for edge in range(len(flows)):
        a, b = labels[graph.ends[edge, 0]], labels[graph.ends[edge, 1]]
        if a != b:
            length = pull = 0.0
            for c in range(flows.shape[1]):
                length += (centres[a, c] - centres[b, c]) ** 2
                pull += (centres[a, c] - centres[b, c]) * flows[edge, c]
            penalty = lam * graph.weights[edge] * np.sqrt(length)
            objective += penalty
            gap += penalty - pull
    return centres, objective, max(gap, 0.0)
