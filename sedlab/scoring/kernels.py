"""The compiled loops of the fast scorer.

Events come as float arrays of shape (3, events): the recording's number, the onset and the offset, sorted by
recording and then onset. Every comparison is the one that sed_eval makes, down to its rounding.
"""

import math

import numba
import numpy as np

STRIDE = 2**36  # segments between the starts of two recordings, when all lie on one axis


@numba.njit(cache=True, nogil=True)
def segment_edges(events: np.ndarray, segment: float, edges: np.ndarray) -> int:
    """Fill `edges` with where runs of active segments start (2 n + 1) and end (2 n); return how many."""
    count = 0
    for event in range(events.shape[1]):
        origin = int(events[0, event]) * STRIDE
        start = 2 * (origin + math.floor(events[1, event] / segment)) + 1
        end = 2 * (origin + math.ceil(events[2, event] / segment))
        if end < start:
            continue
        if not count or start > edges[count - 1]:
            edges[count], edges[count + 1] = start, end
            count += 2
        elif end > edges[count - 1]:
            edges[count - 1] = end
    return count


@numba.njit(cache=True, nogil=True, boundscheck=True)
def count_segments(reference: np.ndarray, estimate: np.ndarray, counts: np.ndarray) -> None:
    """From sorted edges, add the segments active in both, and in each, to `counts` (3, recordings)."""
    i = j = actual = found = previous = 0
    while i < len(reference) or j < len(estimate):
        take = j == len(estimate) or (i < len(reference) and reference[i] <= estimate[j])
        edge = reference[i] if take else estimate[j]
        length, recording = edge // 2 - previous, previous // STRIDE
        counts[0, recording] += length * (actual if actual < found else found)
        counts[1, recording] += length * actual
        counts[2, recording] += length * found
        previous = edge // 2
        if take:
            i, actual = i + 1, actual + 2 * (edge % 2) - 1
        else:
            j, found = j + 1, found + 2 * (edge % 2) - 1


@numba.njit(cache=True, nogil=True)
def close_pairs(
    reference: np.ndarray, estimate: np.ndarray, collar: float, share: float, pairs: np.ndarray
) -> int:
    """Fill `pairs` (2, room) with each estimate and reference whose times agree; return how many.

    A count above the room means that more did not fit. A negative `share` ignores the offsets.
    """
    count = first = 0
    for found in range(estimate.shape[1]):
        recording, onset, offset = estimate[0, found], estimate[1, found], estimate[2, found]
        for actual in range(first, reference.shape[1]):
            ahead, late = reference[0, actual] - recording, reference[1, actual] - onset
            if ahead < 0 or (ahead == 0 and -late > collar):
                first = actual + 1
                continue
            if ahead > 0 or late > collar:
                break
            off = math.fabs(reference[2, actual] - offset)
            if share < 0 or off <= collar or off <= share * (reference[2, actual] - reference[1, actual]):
                if count == pairs.shape[1]:
                    return count + 1
                pairs[0, count], pairs[1, count] = found, actual
                count += 1
    return count


@numba.njit(cache=True, nogil=True)
def first_come(left: np.ndarray, right: np.ndarray, left_mate: np.ndarray, right_mate: np.ndarray) -> None:
    """Match each pair in turn whose two events are still free. A mate of -1 is none."""
    for pair in range(len(left)):
        if left_mate[left[pair]] < 0 and right_mate[right[pair]] < 0:
            left_mate[left[pair]], right_mate[right[pair]] = right[pair], left[pair]


@numba.njit(cache=True, nogil=True)
def lay_paths(
    starts: np.ndarray, right: np.ndarray, left_mate: np.ndarray, right_mate: np.ndarray, work: np.ndarray
) -> int:
    """Hopcroft and Karp's search from the free left events; returns how many free right ones it met.

    The pairs of left event `u` are `starts[u]` to `starts[u + 1]`. `work` comes filled with -1. Its rows get
    the right events met, each right event's first pair that leads to it, and each such pair's next.
    """
    met, head, following, tail, depth, queue = work[0], work[1], work[2], work[3], work[4], work[5]
    size = done = level = count = 0
    for u in range(len(left_mate)):
        if left_mate[u] < 0:
            queue[size], size = u, size + 1
    while done < size and not count:
        end, level = size, level + 1
        for at in range(done, end):
            for pair in range(starts[queue[at]], starts[queue[at] + 1]):
                v = right[pair]
                if depth[v] == level:
                    following[tail[v]], tail[v] = pair, pair
                elif depth[v] < 0:
                    depth[v], head[v], tail[v] = level, pair, pair
                    if right_mate[v] < 0:
                        met[count], count = v, count + 1
                    else:
                        queue[size], size = right_mate[v], size + 1
        done = end
    return count


@numba.njit(cache=True, nogil=True)
def flip_paths(
    left: np.ndarray, left_mate: np.ndarray, right_mate: np.ndarray, work: np.ndarray, count: int
) -> None:
    """Walk back from each free right event that `lay_paths` met, and flip the paths that share no event."""
    met, head, following, path, taken, used = work[0], work[1], work[2], work[5], work[6], work[7]
    for at in range(count):
        top, path[0] = 0, met[at]
        while top >= 0:
            pair = head[path[top]]
            if pair < 0:
                top -= 1
                continue
            u, head[path[top]] = left[pair], following[pair]
            if used[u] > 0:
                continue
            used[u], taken[top] = 1, u
            if left_mate[u] >= 0:
                top += 1
                path[top] = left_mate[u]
                continue
            for step in range(top + 1):
                left_mate[taken[step]], right_mate[path[step]] = path[step], taken[step]
            break
