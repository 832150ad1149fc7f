import os
from unittest.mock import Mock

import numpy as np
import pytest

from sedlab import cache

VALUE = np.arange(6, dtype=np.float32).reshape(2, 3)


@pytest.fixture
def recording(tmp_path, monkeypatch):
    monkeypatch.setenv("SEDLAB_CACHE", str(tmp_path / "cache"))
    (tmp_path / "a.wav").write_bytes(b"some audio")
    return tmp_path / "a.wav"


@pytest.fixture
def compute():
    return Mock(return_value=VALUE)


def test_an_entry_belongs_to_the_content_and_the_recipe(recording, compute):
    copy = recording.with_name("b.wav")
    copy.write_bytes(recording.read_bytes())
    for path, recipe, calls in (recording, 1, 1), (copy, 1, 1), (copy, 2, 2):
        assert np.array_equal(cache.cached(path, recipe, compute), VALUE)
        assert compute.call_count == calls


@pytest.mark.parametrize("settled", [0, 2])
def test_audio_replaced_under_the_same_name_is_computed_again(recording, compute, monkeypatch, settled):
    monkeypatch.setattr(cache, "_SETTLED", settled)
    before, other = recording.stat(), recording.with_name("b.wav")
    cache.cached(recording, 1, compute)
    other.write_bytes(b"more audio")
    os.utime(other, ns=(before.st_atime_ns, before.st_mtime_ns))
    other.replace(recording)
    cache.cached(recording, 1, compute)
    assert compute.call_count == 2


def test_any_damage_to_an_entry_is_noticed_and_mended(recording, compute):
    cache.cached(recording, 1, compute)
    (entry,) = (cache.folder() / "arrays").iterdir()
    good = entry.read_bytes()
    for place in range(len(good)):
        for damaged in good[:place], good[:place] + bytes([good[place] ^ 1]) + good[place + 1 :]:
            entry.write_bytes(damaged)
            assert np.array_equal(cache.cached(recording, 1, compute), VALUE)
            assert entry.read_bytes() == good


def test_a_full_disk_only_costs_time(recording, compute, monkeypatch):
    monkeypatch.setattr(np.lib.format, "write_array", Mock(side_effect=OSError("No space left on device")))
    assert np.array_equal(cache.cached(recording, 1, compute), VALUE)
    assert not list((cache.folder() / "arrays").iterdir())
