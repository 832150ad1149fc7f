import numpy as np
import pandas as pd
import pytest
from support.chunks import ragged
from support.tiny import RATE, write_tiny
from support.tiny_detectors import fit

import sedlab
from sedlab import archive, audio, events
from sedlab.salience.analysis import Analysis
from sedlab.salience.onsets import Constants
from sedlab.scoring import Rule
from sedlab.systems.parts import refining
from sedlab.systems.parts.refiner import Refiner


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return sedlab.load_dataset(write_tiny(tmp_path_factory.mktemp("tiny")))


def test_each_class_is_pulled_to_its_own_mean_so_overlaps_stay():
    scores = np.array([[0.4, 0.4, 0], [0.6, 1, 1], [1, 0.6, 1], [0.2, 0.2, 2]], np.float32)
    refined = Refiner(Analysis(), Constants(), (1, 0.5)).refined(scores)
    np.testing.assert_allclose(refined, [[0, 0.2], [0.8, 0.9], [0.8, 0.7], [0.2, 0.2]], atol=1e-6)


def test_boundaries_sharpen_a_blurred_detector_in_files_and_streams(data, monkeypatch):
    monkeypatch.setattr(refining, "CAUTION", 0.1)
    blurred, _ = fit(data, "mlp", window=1.5, hop=0.02, context=0, epochs=15, units=8)
    rule, recording = Rule(collar=0.05, offset_share=0), data.test.recordings[0]
    refined = sedlab.refine(blurred, data.train, rule)
    refined = archive.loads(archive.dumps(refined), type(refined))
    before, after = (
        detector.detect(recording.path).assign(filename=recording.name) for detector in (blurred, refined)
    )
    f1 = [
        sedlab.score(data.test.only([recording.name]), found, collar=0.05, offset_share=0).event.f1
        for found in (before, after)
    ]
    assert f1[1] > f1[0] + 0.3
    stream = refined.stream(RATE, name=recording.name)
    pushed = [stream.push(chunk) for chunk in ragged(audio.read(recording.path))]
    pd.testing.assert_frame_equal(events.joined([*pushed, stream.close()]), after)
    with pytest.raises(sedlab.SedlabError, match="already"):
        sedlab.refine(refined, data.train)


def test_without_a_gain_there_is_no_refiner(data):
    assert fit(data, refine=True)[0].refiner is None
