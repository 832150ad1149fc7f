import numpy as np
import pytest
import soundfile


@pytest.fixture
def folder(tmp_path):
    """Writes files into a new folder: text, or so many seconds of audio."""

    def write(files):
        for name, content in files.items():
            path = tmp_path / "data" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, str):
                path.write_text(content, encoding="utf-8", newline="")
            else:
                soundfile.write(path, np.zeros(round(content * 8000)), 8000)
        return tmp_path / "data"

    return write
