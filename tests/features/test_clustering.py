import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support.chunks import noise, ragged

from sedlab.features.clustering import Moments, centroid_map, k_means
from sedlab.features.estimators import LogScattering, PathKMeans


def moments_of(*chunks):
    moments = Moments(chunks[0].shape[1])
    for chunk in chunks:
        moments.add(chunk)
    return moments


def test_paths_that_move_together_are_clustered_together():
    truth = np.array([0, 1, 0, 2, 2, 1, 3, 0, 3, 3])
    paths = 10 * noise(500, 4)[:, truth] + noise(500, 10, seed=1)
    assert k_means(moments_of(paths).distances(), 4, seed=0).tolist() == truth.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_clusters_are_as_tight_as_scikit_learns(seed):
    paths = 100 * noise(400, 5, seed=seed) @ noise(5, 120, seed=seed + 9)
    clusters = k_means(moments_of(paths).distances(), 9, seed=0)
    inertia = sum(paths[:, clusters == k].var(axis=1).sum() * np.sum(clusters == k) for k in range(9))
    assert inertia < 1.03 * KMeans(9, n_init=10, random_state=0).fit(paths.T).inertia_


def test_the_sums_are_exact_in_any_order():
    paths = 30 * noise(10_000, 40) - 8
    assert np.array_equal(moments_of(*ragged(paths)[::-1]).distances(), moments_of(paths).distances())


def test_centroids_come_out_standardised():
    paths, clusters = 10 * noise(5000, 5) - 7, np.array([0, 1, 0, 1, 1])
    matrix, offset = centroid_map(moments_of(paths), clusters)
    centroids = np.transpose([paths[:, clusters == k].mean(axis=1) for k in (0, 1)])
    expected = (centroids - centroids.mean(axis=0)) / centroids.std(axis=0)
    assert paths @ matrix.T + offset == pytest.approx(expected, abs=1e-3)


def test_identical_constant_paths_leave_no_cluster_empty():
    moments = moments_of(np.full((50, 8), -13.86))
    matrix, offset = centroid_map(moments, k_means(moments.distances(), 5, seed=0))
    assert matrix @ np.full(8, -13.86) + offset == pytest.approx(np.zeros(5), abs=0.01)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
def test_path_k_means_follows_scikit_learns_conventions():
    check_estimator(PathKMeans(2))


def test_a_pipeline_goes_from_samples_to_frame_labels():
    active = np.arange(120) // 10 % 2
    tone = np.sin(np.arange(96_000)) * np.repeat(active, 800)
    steps = (
        LogScattering(8000, window=0.016, frame_rate=10),
        PathKMeans(6, random_state=0),
        LogisticRegression(),
    )
    pipeline = make_pipeline(*steps).fit(tone + noise(96_000)[:, 0], active)
    assert pipeline.score(tone + noise(96_000, seed=1)[:, 0], active) > 0.95
    with pytest.raises(ValueError, match="samples, channels"):
        pipeline.predict(noise(8000, 2).T)
