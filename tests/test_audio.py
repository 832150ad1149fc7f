import numpy as np
import pytest
import soundfile

from sedlab import audio
from sedlab.errors import SedlabError

RATE = 16_000
TONE = 0.3 * np.sin(np.arange(10 * RATE)[:, None] * [0.1, 0.2])
KINDS = [("wav", "WAV"), ("wav", "RF64"), ("aiff", "AIFF"), ("flac", "FLAC"), ("ogg", "OGG"), ("mp3", "MP3")]


@pytest.fixture(params=KINDS, ids=lambda kind: kind[1])
def path(request, tmp_path):
    suffix, format = request.param
    soundfile.write(tmp_path / f"a.{suffix}", TONE, RATE, format=format)
    return tmp_path / f"a.{suffix}"


def test_blocks_and_excerpts_equal_the_whole_file(path, monkeypatch):
    monkeypatch.setattr(audio, "BLOCK", 50_000)
    whole = soundfile.read(path, dtype="float32")[0]
    assert audio.info(path) == audio.AudioInfo(RATE, 2, len(TONE))
    np.testing.assert_allclose(audio.read(path), whole, atol=1e-6)
    np.testing.assert_allclose(audio.read(path, start=4, stop=99), whole[4 * RATE :], atol=1e-6)
    assert audio.read(path, start=11).shape == (0, 2)


def test_a_truncated_file_is_refused(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    for reader in audio.read, audio.check_samples if path.suffix == ".mp3" else audio.info:
        with pytest.raises(SedlabError, match=rf"{path.name}: the audio is cut off [a-z ]+ \d+\.\d+ s"):
            reader(path)


def test_a_wav_file_written_to_a_pipe_is_not_truncated(tmp_path):
    soundfile.write(tmp_path / "a.wav", TONE, RATE)
    content = bytearray((tmp_path / "a.wav").read_bytes())
    content[4:8] = content[40:44] = b"\xff" * 4
    (tmp_path / "a.wav").write_bytes(content)
    assert audio.read(tmp_path / "a.wav").shape == TONE.shape


@pytest.mark.parametrize(
    ("value", "cause"), [(np.nan, "not a finite"), (-np.inf, "not a finite"), (1e30, "too large")]
)
def test_a_bad_sample_is_named_by_its_time(tmp_path, monkeypatch, value, cause):
    monkeypatch.setattr(audio, "BLOCK", RATE)
    samples = TONE.copy()
    samples[40_000, 1] = value
    soundfile.write(tmp_path / "a.wav", samples, RATE, subtype="FLOAT")
    with pytest.raises(SedlabError, match=rf"a\.wav: the sample at 2\.500 s is {cause}"):
        audio.read(tmp_path / "a.wav")


def test_headers_that_are_empty_or_past_the_limits(tmp_path, monkeypatch):
    monkeypatch.setattr(audio, "MAX_HOURS", 0.001)
    for samples, rate, message in (
        (TONE[:0], RATE, "no samples"),
        (TONE, 1, "sample rate"),
        (TONE, RATE, "hours"),
    ):
        soundfile.write(tmp_path / "a.wav", samples, rate)
        with pytest.raises(SedlabError, match=message):
            audio.info(tmp_path / "a.wav")


def test_raw_audio_is_refused(tmp_path):
    (tmp_path / "a.raw").write_bytes(bytes(100))
    with pytest.raises(SedlabError, match="convert it to WAV"):
        audio.info(tmp_path / "a.raw")


def test_finding_audio_passes_over_hidden_and_other_files(tmp_path):
    for name in "b/a.WAV", "a.flac", "._a.flac", "a.txt":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert audio.find([tmp_path, tmp_path / "a.flac"]) == [tmp_path / "a.flac", tmp_path / "b/a.WAV"]
