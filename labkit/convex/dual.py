"""The dual problem: flows along the edges, each no longer than lambda times the edge's weight.

A flow draws the centroids at its two ends together. Any such flows give a lower bound on the
objective, and the best give its minimum. An edge with room to spare has fused its two ends.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from labkit.convex.graph import Graph
from labkit.convex.kernels import summing_kernel

SHORTEST_STRIDE = 0.15


class Ascent(NamedTuple):
    """The flows so far and the centroids `U` they lead to, each also as it was a sweep ago."""

    flows: np.ndarray
    last_flows: np.ndarray
    U: np.ndarray
    last_U: np.ndarray
    bound: float
    loads: np.ndarray  # the flow each edge asked for, as a share of its limit
    run: int  # sweeps since the momentum was last dropped
    stride: float  # how much of the distance across an edge one visit closes


def begin(graph: Graph, flows: np.ndarray, stride: float) -> Ascent:
    """Start from `flows`, which will be overwritten. A head start on momentum saves sweeps."""
    bound, U = lower_bound(graph, flows)
    return Ascent(flows, flows.copy(), U, U.copy(), bound, np.empty(len(flows)), 3, stride)


@summing_kernel
def lower_bound(graph: Graph, flows: np.ndarray) -> tuple[float, np.ndarray]:
    """The bound that `flows` prove, and the centroids they lead to."""
    U, bound = np.zeros(graph.points.shape), graph.scatter
    for edge in range(len(flows)):
        i, j = graph.ends[edge, 0], graph.ends[edge, 1]
        for c in range(flows.shape[1]):
            bound += flows[edge, c] * (graph.points[i, c] - graph.points[j, c])
            U[i, c] -= flows[edge, c]
            U[j, c] += flows[edge, c]
    for node in range(len(U)):
        for c in range(flows.shape[1]):
            bound -= 0.5 * U[node, c] ** 2 / graph.sizes[node]
            U[node, c] = graph.points[node, c] + U[node, c] / graph.sizes[node]
    return bound, U


@register_jitable(
    forceinline=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz", "nnan"}
)
def _sweep(graph: Graph, lam: float, now: Ascent, kind: Any, p: int, single: bool) -> None:
    """Visit each edge and change its flow to close the distance, writing over the last flows.

    The arrays are read as `p` values of type `kind` per row. `single` means every size is 1.
    """
    old, new = now.flows.reshape(-1).view(kind), now.last_flows.reshape(-1).view(kind)
    U, width, momentum = now.U.reshape(-1).view(kind), np.uint64(p), now.run / (now.run + 2)
    for edge in range(np.uint64(len(graph.ends))):
        i, j = graph.ends[edge, 0], graph.ends[edge, 1]
        give_i, give_j = (1.0, 1.0) if single else (1 / graph.sizes[i], 1 / graph.sizes[j])
        step, limit, squared = now.stride / (give_i + give_j), lam * graph.weights[edge], 0.0
        e, i, j = edge * width, i * width, j * width
        for c in range(width):
            ahead = old[e + c] + momentum * (old[e + c] - new[e + c])
            flow = ahead + step * (U[i + c] - U[j + c])
            squared += flow.real**2 + flow.imag**2
        shrink = limit / np.sqrt(squared) if squared > limit * limit else 1.0
        for c in range(width):
            ahead, a, b = old[e + c] + momentum * (old[e + c] - new[e + c]), U[i + c], U[j + c]
            new[e + c] = flow = shrink * (ahead + step * (a - b))
            U[i + c], U[j + c] = a - give_i * (flow - ahead), b + give_j * (flow - ahead)
        now.loads[edge] = squared


@summing_kernel
def ascend(graph: Graph, lam: float, now: Ascent, sweeps: int, target: float) -> Ascent:
    """Raise the bound by coordinate ascent with momentum, for `sweeps` or until it is `target`."""
    flows, last_flows, U, last_U, bound, loads, run, stride = now
    u, last_u, p = U.reshape(-1), last_U.reshape(-1), U.shape[1]
    sizes, single = graph.sizes.repeat(p), graph.sizes.max() == 1
    for _ in range(sweeps):
        for k in range(len(u)):
            u[k], last_u[k] = u[k] + run / (run + 2) * (u[k] - last_u[k]), u[k]
        state = Ascent(flows, last_flows, U, last_U, bound, loads, run, stride)
        if p == 2 and single:  # a row in the plane is one complex number, which is faster
            _sweep(graph, lam, state, np.complex128, 1, True)
        else:
            _sweep(graph, lam, state, np.float64, p, single)
        flows, last_flows, gain, rounding = last_flows, flows, 0.0, 0.0
        for k in range(len(u)):
            gain += 0.5 * sizes[k] * (last_u[k] - u[k]) * (last_u[k] + u[k])
            rounding += 3e-15 * sizes[k] * u[k] * u[k]
        run, bound = run + 1, bound + gain
        if gain < -rounding and run > 1:  # overshot: drop the momentum and tread more gently
            run, stride = 0, max(0.7 * stride, SHORTEST_STRIDE)
        if bound >= target:
            break
    bound, U = lower_bound(graph, flows)  # afresh, because momentum builds on rounding errors
    if bound < target:
        last_U = lower_bound(graph, last_flows)[1]
    if bound < now.bound:  # an overshoot that rounding hid from `gain`
        run, stride = 0, max(0.7 * stride, SHORTEST_STRIDE)
    for edge in range(len(loads)):
        loads[edge] = loads[edge] and np.sqrt(loads[edge]) / (lam * graph.weights[edge])
    return Ascent(flows, last_flows, U, last_U, bound, loads, run, stride)
