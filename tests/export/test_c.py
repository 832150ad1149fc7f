import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support.networks import random_ensemble
from support.tiny import RATE, write_tiny
from support.tiny_detectors import fit, fitted

from sedlab import audio
from sedlab.datasets import load_dataset
from sedlab.decoding import Decoding
from sedlab.errors import SedlabError
from sedlab.export import supplied_features, write_c
from sedlab.jneat.activations import Activation
from sedlab.jneat.genome import Kind
from sedlab.jneat.network import Ensemble, Network, Node, Synapse
from sedlab.systems.parts.chooser import Chooser

pytestmark = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")

MAIN = r"""
#include <stdio.h>
#include "sedlab.h"
static sedlab_state state;
static void print(const sedlab_event *e, void *context) {
    fprintf(context, "event\t%s\t%d\t%d\n", sedlab_classes[e->label], (int)e->first, (int)e->end);
}
int main(void) {
    float features[SEDLAB_FEATURES];
    printf("bytes\t%d\n", (int)sizeof state);
    sedlab_reset(&state);
    while (fread(features, sizeof features, 1, stdin)) {
        sedlab_push(&state, features, print, stdout);
        for (int k = 0; k < SEDLAB_CLASSES && state.scored; k++)
            printf("score\t%.8g\n", sedlab_scores(&state)[k]);
    }
    sedlab_finish(&state, print, stdout);
    return 0;
}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("tiny"), channels=2)


def run_c(detector, features, folder):
    """The frame scores until the last push, and the events."""
    footprint = write_c(detector, folder)
    (folder / "main.c").write_text(MAIN)
    strict = ["cc", "-std=c99", "-O1", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*strict, "main.c", "sedlab.c", "-o", "main"], cwd=folder, check=True)
    output = subprocess.run(
        folder / "main", input=features.astype("f4").tobytes(), capture_output=True, check=True
    )
    lines = [line.split("\t") for line in output.stdout.decode().splitlines()]
    assert lines[0] == ["bytes", str(footprint.state_bytes)]
    scores = np.array([float(line[1]) for line in lines if line[0] == "score"]).reshape(
        -1, len(detector.classes)
    )
    events = [(int(first), int(end), label) for _, label, first, end in (x for x in lines if x[0] == "event")]
    return scores, sorted(events)


def assert_same(detector, path, folder):
    scores, events = run_c(detector, supplied_features(detector, path), folder)
    expected, table = replace(detector, chooser=None).frame_scores(path), detector.detect(path)
    assert len(scores) >= len(expected) - 15
    np.testing.assert_allclose(scores, expected[: len(scores)], atol=1e-4)
    frames = (np.ceil(table[edge] / detector.hop - 1e-3).astype(int) for edge in ("onset", "offset"))
    assert events == sorted(zip(*frames, table["event_label"], strict=True))
    return events


@pytest.mark.parametrize(("system", "preset"), [("jneat", None), ("jneat", "paper"), ("single-layer", None)])
def test_c_gives_the_scores_and_events_of_detect(folder, tmp_path, system, preset):
    assert assert_same(fitted(folder, system, preset), folder / "audio/test0.wav", tmp_path)


@pytest.mark.parametrize("lacking", ["context", "filters"])
def test_a_front_end_without_one_part_exports(folder, tmp_path, lacking):
    assert assert_same(fit(load_dataset(folder), **{lacking: 0})[0], folder / "audio/test0.wav", tmp_path)


@pytest.mark.parametrize("seed", range(3))
def test_c_follows_any_network_and_decoder(folder, tmp_path, seed):
    detector, path = fitted(folder), folder / "audio/test1.wav"
    wild = tuple(random_ensemble(3 * seed + k, features=detector.front.width) for k in range(3))
    detector = replace(detector, ensembles=wild)
    middles = np.quantile(detector.frame_scores(path), 0.55, axis=0).round(3) + 4e-4
    shapes = ({}, {"smoothing": 0.3, "gap": 0.3}, {"median": 0.5, "smoothing": 0.2, "min_length": 0.2})
    decodings = tuple(
        Decoding(threshold=min(level, 1), **shape) for level, shape in zip(middles, shapes, strict=True)
    )
    assert assert_same(replace(detector, decodings=decodings), path, tmp_path)


@pytest.mark.parametrize(("seed", "height"), [(0, 1000.0), (1, 0.25), (2, 0.02)])
def test_c_chooses_the_same_spans(folder, tmp_path, seed, height):
    """Wild networks give restless scores, in stretches of every length. The last class is left alone."""
    detector, path, rng = fitted(folder), tmp_path / "long.wav", np.random.default_rng(seed)
    takes = np.concatenate([audio.read(take) for take in sorted(folder.glob("audio/t*.wav")) * 2])
    soundfile.write(path, takes + rng.normal(0, 0.002, takes.shape), RATE)
    wild = random_ensemble(seed, features=detector.front.width)
    chooser = Chooser(detector.front.texture, rng.normal(0, 0.5, 12).astype("f4"), height, (12.0, 30.0, 0.0))
    decodings = (Decoding(), Decoding(threshold=0.3, smoothing=0.3), Decoding())
    detector = replace(detector.with_ensemble("chirp", wild), chooser=chooser, decodings=decodings)
    assert len(assert_same(detector, path, tmp_path)) > 24


def test_a_self_loop_above_one_stays_finite_for_an_hour_and_names_stay_text(folder, tmp_path):
    nodes = (
        Node(0, Kind.OUTPUT, Activation.SIGMOID, 2),
        Node(1, Kind.BIAS, Activation.IDENTITY, 0),
        Node(2, Kind.HIDDEN, Activation.IDENTITY, 1),
    )
    synapses = (Synapse(1, 1, 2, 1, False), Synapse(2, 2, 2, 1.5, True), Synapse(3, 2, 0, 0.01, False))
    ensemble, names = Ensemble((Network(nodes, synapses),)), ("a*/b", 'Möwe "??/\\', "=1+1 $tables")
    detector = replace(fitted(folder, "jneat", "paper"), ensembles=(ensemble,) * 3, classes=names)
    scores, events = run_c(detector, np.zeros((3600, detector.front.matrix.shape[1])), tmp_path)
    np.testing.assert_allclose(scores, detector.scores_of(np.zeros((3600, 18))), atol=1e-4)
    assert events == [(0, 3600, name) for name in sorted(names)]


def test_the_code_needs_no_library(folder, tmp_path):
    detector = fitted(folder)
    write_c(
        replace(detector, chooser=Chooser(detector.front.texture, np.ones(12, "f4"), 1, (9,) * 3)), tmp_path
    )
    subprocess.run(
        ["cc", "-std=c99", "-ffreestanding", "-fno-stack-protector", "-c", "sedlab.c"],
        cwd=tmp_path,
        check=True,
    )
    assert (
        subprocess.run(["nm", "-u", "sedlab.o"], cwd=tmp_path, capture_output=True, check=True).stdout == b""
    )


def test_a_users_own_file_is_not_overwritten(folder, tmp_path):
    (tmp_path / "sedlab.c").write_text("mine")
    with pytest.raises(SedlabError, match=r"sedlab\.c: exists"):
        write_c(fitted(folder), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
