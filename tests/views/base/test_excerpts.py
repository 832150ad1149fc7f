import io

import numpy as np
import pandas as pd
import pytest
import soundfile

from sedlab.views.excerpts import COLUMNS, LONGEST, ROWS, excerpt, spectrogram
from sedlab.views.player import Player
from sedlab.views.timeline import MOST_MARKS, Timeline

RATE = 8000


def tone(seconds, hz=1000, rate=RATE):
    return np.sin(2 * np.pi * hz * np.arange(int(seconds * rate)) / rate)


def heard(path, samples, rate=RATE):
    soundfile.write(path, samples, rate, subtype="FLOAT")
    return soundfile.read(io.BytesIO(excerpt(path, 0, 60).flac))


@pytest.fixture(scope="module")
def long(tmp_path_factory):
    """Half an hour of silence, with a tone of 1 kHz from 900 s to 910 s."""
    path = tmp_path_factory.mktemp("audio") / "long.flac"
    samples = np.zeros(1800 * RATE, np.int16)
    samples[900 * RATE : 910 * RATE] = 10_000 * tone(10)
    soundfile.write(path, samples, RATE)
    return path


def test_a_long_recording_is_played_in_short_excerpts_that_join_up(long):
    player, sent = Player(), []
    player._send_msg = sent.append
    player.play(long, 1775, 1800)
    for _ in range(5):
        player._handle_msg("more")
    assert [(part["start"], part["more"]) for part in sent] == [(1775, True), (1785, True), (1795, False)]
    assert soundfile.info(io.BytesIO(excerpt(long, 0, 1800).flac)).duration == LONGEST


def test_a_peak_above_one_does_not_wrap_around(tmp_path):
    samples, _ = heard(tmp_path / "loud.wav", 1.2 * tone(1))
    np.testing.assert_allclose(samples, 0.9 * tone(1), atol=1e-3)


def test_silence_stays_silent_and_quiet_sound_is_raised(tmp_path):
    assert not heard(tmp_path / "silent.wav", 1e-12 * tone(1))[0].any()
    assert heard(tmp_path / "quiet.wav", 0.005 * tone(1))[0].max() == pytest.approx(0.5, abs=0.01)


def test_any_rate_and_channel_count_becomes_playable(tmp_path):
    samples, rate = heard(tmp_path / "bats.wav", np.tile(tone(0.5, rate=384_000)[:, None], 4), 384_000)
    assert (rate, samples.shape) == (48_000, (24_000, 2))


@pytest.mark.parametrize("start, stop", [(0, 1800), (880, 920), (899.9, 900.1)])
def test_a_spectrogram_has_one_size_and_puts_a_tone_in_its_place(long, start, stop):
    picture = spectrogram(long, start, stop, 0, 4000)
    assert picture.levels.shape == (ROWS, COLUMNS)
    loudest = picture.frequencies[picture.levels.max(axis=1).argmax()]
    assert loudest == pytest.approx(1000, rel=0.1)
    row = np.abs(picture.frequencies - 1000).argmin()
    onset = np.argmax(picture.levels[row] > picture.levels.max() - 6)
    assert onset == pytest.approx((900 - start) / (stop - start) * COLUMNS, abs=3)


def marks(onsets, length=0.1):
    return pd.DataFrame(
        {"onset": onsets, "offset": onsets + length, "lane": "a", "colour": "red", "text": "a"}
    )


def test_only_what_is_near_the_window_is_sent_and_the_zoom_survives_updates(long):
    timeline = Timeline()
    timeline.show(long)
    timeline.mark(marks(np.arange(0, 1800, 0.2)), ["a"])
    assert len(timeline.bars.data["onset"]) == MOST_MARKS
    timeline.zoom(900, 910)
    timeline.show(long)
    timeline.mark(marks(np.arange(0.5, 1800)), ["a"])
    assert timeline.window == (900, 910)
    assert timeline.bars.data["onset"] == list(np.arange(890.5, 920))
    assert (timeline.image.data["x"], timeline.image.data["dw"]) == ([900], [10])


def test_a_point_event_can_be_chosen_and_a_tap_beside_it_chooses_nothing(long):
    chosen = []
    timeline = Timeline(on_select=lambda mark: chosen.append(mark["onset"]))
    timeline.show(long, around=(900, 910))
    timeline.mark(marks(np.array([901.0, 905.0]), length=0), ["a"])
    timeline.tap(903, 0.5)
    timeline.tap(905.05, 0.5)
    assert chosen == [905]
