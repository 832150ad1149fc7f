"""Fetching public data sets."""

import shutil
import zipfile
from dataclasses import dataclass
from pathlib import Path

from sedlab.datasets import tut
from sedlab.errors import SedlabError

HOST = "https://zenodo.org"
TIMEOUT = 60  # seconds without an answer


@dataclass(frozen=True)
class Source:
    root: str  # the data set's folder, once unpacked
    archives: dict[str, str]  # path on the host: MD5


def _tut(record: int, name: str) -> str:
    return f"record/{record}/files/TUT-sound-events-2017-{name}.zip"


SOURCES = {
    "tut2017": Source(
        tut.DEVELOPMENT,
        {
            _tut(814831, "development.meta"): "50e870b3a89ed3452e2a35b508840929",
            _tut(814831, "development.audio.1"): "6f1cd31592b8240a14be3ee513db6a23",
            _tut(814831, "development.audio.2"): "adcff03341b84dc8d35f035b93c1efa0",
            _tut(1040179, "evaluation.meta"): "a951598abaea87296ca409e30fb0b379",
            _tut(1040179, "evaluation.audio"): "1d3aa81896be0f142130ca9ca7a2b871",
        },
    )
}


def download(name: str, folder: str | Path = "data", *, progress: bool = False, host: str = HOST) -> Path:
    """Fetch, verify and unpack a data set, and return the path that `load_dataset` takes.

    The archives stay in `archives/`, so a second call fetches only what is absent or damaged. Files that
    are already unpacked are left as they are. `host` may name a mirror.
    """
    if name not in SOURCES:
        raise SedlabError(f"there is no data set {name!r} to download: choose from {', '.join(SOURCES)}")
    folder = Path(folder)
    for path, md5 in SOURCES[name].archives.items():
        url = f"{host.rstrip('/')}/{path}"
        try:
            _unpack(_fetch(url, md5, folder / "archives", progress), folder)
        except OSError as error:  # those of the network too
            raise SedlabError(f"{url}: the download failed ({error})") from None
    return folder / SOURCES[name].root


def _fetch(url: str, md5: str, folder: Path, progress: bool) -> Path:
    import pooch

    name = url.rpartition("/")[2]
    bar = _Bar(name) if progress else None
    downloader = pooch.HTTPDownloader(progressbar=bar or False, timeout=TIMEOUT, chunk_size=2**16)
    pooch.get_logger().setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, f"md5:{md5}", fname=name, path=folder, downloader=downloader))
    except ValueError as error:
        if isinstance(error, OSError):  # a bad address is both
            raise
        raise SedlabError(f"{url}: the file does not match its checksum, and was not kept") from None
    finally:
        if bar:
            bar.close()


def _unpack(archive: Path, folder: Path) -> None:
    """Each file is moved into place only when it is whole."""
    scratch = archive.parent / "unpacking"
    with zipfile.ZipFile(archive) as members:
        for member in members.infolist():
            if not member.is_dir() and not (folder / member.filename).exists():
                unpacked = Path(members.extract(member, scratch))
                target = folder / unpacked.relative_to(scratch)
                target.parent.mkdir(parents=True, exist_ok=True)
                unpacked.replace(target)
    shutil.rmtree(scratch, ignore_errors=True)


class _Bar:
    """A Rich progress bar with the methods that pooch calls."""

    def __init__(self, name: str) -> None:
        from rich.console import Console
        from rich.progress import DownloadColumn, Progress

        self.total = 0
        self.bars = Progress(*Progress.get_default_columns(), DownloadColumn(), console=Console(stderr=True))
        self.task = self.bars.add_task(name)

    def update(self, size: int) -> None:
        self.bars.start()
        self.bars.update(self.task, advance=size, total=self.total or None)

    def reset(self) -> None:
        self.bars.update(self.task, completed=0)

    def close(self) -> None:
        if self.bars.live.is_started:
            self.bars.stop()
