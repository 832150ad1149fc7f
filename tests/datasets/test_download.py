import functools
import hashlib
import shutil
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.tiny import write_tiny

from sedlab.datasets import download, downloading, load_dataset, tut
from sedlab.errors import SedlabError


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """A server on loopback with a tiny set in TUT's layout; its address, archive, and the paths asked for."""
    write_tiny(tmp_path / "set" / tut.DEVELOPMENT, layout="tut")
    archive = tmp_path / "served" / "tut.zip"
    shutil.make_archive(archive.with_suffix(""), "zip", tmp_path / "set")
    source = downloading.Source(tut.DEVELOPMENT, {"tut.zip": hashlib.md5(archive.read_bytes()).hexdigest()})
    monkeypatch.setitem(downloading.SOURCES, "tut2017", source)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), functools.partial(Handler, directory=archive.parent)
    ) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}", archive, asked
        server.shutdown()


def test_a_download_loads_and_a_second_one_only_fills_the_gaps(mirror, tmp_path, capsys):
    host, _, asked = mirror
    root = download("tut2017", tmp_path / "data", host=host, progress=True)
    assert "100%" in capsys.readouterr().err
    (root / "audio/street/a10.wav").unlink()
    (root / "evaluation_setup/street_fold3_evaluate.txt").write_text("audio/street/a30.wav\t0\t1\tmine\n")
    dataset = load_dataset(download("tut2017", tmp_path / "data", host=host))
    assert (len(dataset.train), "mine" in dataset.classes, asked) == (5, True, ["/tut.zip"])


def test_a_wrong_or_absent_file_is_refused_and_not_kept(mirror, tmp_path):
    host, archive, _ = mirror
    archive.write_bytes(archive.read_bytes()[:-1])
    with pytest.raises(SedlabError, match=r"tut\.zip: the file does not match its checksum"):
        download("tut2017", tmp_path / "data", host=host)
    archive.unlink()
    with pytest.raises(SedlabError, match=r"download failed \(404"):
        download("tut2017", tmp_path / "data", host=host)
    assert not [path for path in (tmp_path / "data").rglob("*") if path.is_file()]


def test_an_unknown_name(tmp_path):
    with pytest.raises(SedlabError, match="choose from tut2017"):
        download("tut", tmp_path)
