"""k-means across paths: each path is a point, and its values in all the frames are its coordinates.

k-means needs only the distances between the points, and those follow from sums over the frames. So memory
does not grow with the audio. The sums are of whole numbers, and so exact in float64: the result is the
same in any order of addition, and with any number of threads.
"""

import numpy as np

_STEPS = 256  # per unit of a path's value
_RESTARTS, _ITERATIONS = 10, 300


class Moments:
    """Running sums of some columns and of their products, with each value rounded to 1 / `steps`."""

    def __init__(self, columns: int, *, steps: float = _STEPS) -> None:
        self.steps = steps
        self.count = 0
        self.sums = np.zeros(columns)
        self.products = np.zeros((columns, columns))

    def add(self, frames: np.ndarray) -> None:
        for start in range(0, len(frames), 4096):
            whole = np.rint(frames[start : start + 4096].astype(float) * self.steps)
            self.count += len(whole)
            self.sums += whole.sum(axis=0)
            self.products += whole.T @ whole

    def distances(self) -> np.ndarray:
        """The squared Euclidean distance between every two columns, up to one factor."""
        squares = np.diag(self.products)
        return squares[:, None] + squares - 2 * self.products

    def of_mean(self, members: np.ndarray) -> tuple[float, float]:
        """The mean and the standard deviation, over the frames, of the average of the columns in a mask."""
        mean = self.sums[members].mean() / self.count
        variance = self.products[np.ix_(members, members)].mean() / self.count - mean**2
        return mean / self.steps, np.sqrt(max(variance, 0)) / self.steps


def k_means(distances: np.ndarray, count: int, *, seed: int) -> np.ndarray:
    """Each point's cluster, from squared distances. No cluster is empty; they are numbered by first point."""
    whole = np.rint(distances.clip(0) * (2**30 / max(distances.max(), 1)))
    random = np.random.default_rng(seed)
    tries = (_lloyd(whole, _seeded(whole, count, random), count) for _ in range(_RESTARTS))
    clusters = min(tries, key=lambda tried: _to_centroids(whole, tried, count).min(axis=1).sum())
    firsts = np.unique(clusters, return_index=True)[1]
    return firsts.argsort().argsort()[clusters]


def _seeded(distances: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++: clusters around points that are drawn far from one another."""
    seeds = [random.integers(len(distances))]
    while len(seeds) < count:
        nearest = distances[seeds].min(axis=0)
        chances = nearest + 1
        chances[seeds] = 0
        drawn = random.choice(len(distances), size=4, p=chances / chances.sum())
        seeds.append(drawn[np.minimum(distances[drawn], nearest).sum(axis=1).argmin()])
    clusters = distances[seeds].argmin(axis=0)
    clusters[seeds] = range(count)
    return clusters


def _lloyd(distances: np.ndarray, clusters: np.ndarray, count: int) -> np.ndarray:
    for _ in range(_ITERATIONS):
        nearest = _to_centroids(distances, clusters, count).argmin(axis=1)
        if np.array_equal(nearest, clusters) or len(np.unique(nearest)) < count:
            break
        clusters = nearest
    return clusters


def _to_centroids(distances: np.ndarray, clusters: np.ndarray, count: int) -> np.ndarray:
    """The squared distance from each point to each cluster's mean: (points, clusters)."""
    members = np.eye(count)[clusters]
    sizes, totals = members.sum(axis=0), distances @ members
    return totals / sizes - (totals * members).sum(axis=0) / (2 * sizes**2)


def centroid_map(moments: Moments, clusters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (clusters, paths) matrix and the offset that average each cluster's paths and standardise them."""
    members = clusters == np.arange(clusters.max() + 1)[:, None]
    means, deviations = np.transpose([moments.of_mean(row) for row in members])
    deviations[deviations < 1 / moments.steps] = 1  # a constant stays near zero
    return members / (members.sum(axis=1) * deviations)[:, None], -means / deviations
