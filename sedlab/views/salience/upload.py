"""Uploading one audio file, a chunk at a time, so that one past the limit is refused before it is sent."""

import base64
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from panel.custom import JSComponent

from sedlab.errors import SedlabError
from sedlab.views.html import Html
from sedlab.views.workspace import Workspace

LIMIT = 100 * 2**20  # bytes


class Upload(JSComponent):
    """Calls `on_file(path, name)`. The file stays in the workspace until the next upload, or `discard`."""

    _esm = "../assets/upload.js"
    _stylesheets: ClassVar = Html._stylesheets

    def __init__(
        self,
        workspace: Workspace,
        on_file: Callable[[Path, str], Any],
        *,
        guarded: Callable[[Callable], Callable],
        **options: Any,
    ):
        super().__init__(**options)
        self._workspace, self._on_file, self._guarded = workspace, on_file, guarded
        self._path: Path | None = None
        self._title, self._size = "", 0

    def discard(self) -> None:
        if self._path:
            self._path.unlink(missing_ok=True)
        self._path = None

    def _handle_msg(self, data: Any) -> None:
        match data:
            case {"name": str(name), "size": int(size)}:
                self._guarded(self.begin)(name, size)
            case {"start": int(start), "data": str(text)}:
                self._guarded(self.receive)(start, text)

    def begin(self, name: str, size: int) -> None:
        if not 0 < size <= LIMIT:
            raise SedlabError(
                f"{name}: an upload must hold between 1 byte and {LIMIT >> 20} MB, not {size:,} bytes"
            )
        path = self._workspace.new_path(uuid.uuid4().hex, under=".uploads")
        path.touch()
        self.discard()
        self._path, self._title, self._size = path, name, size
        self._send_msg(0)

    def receive(self, start: int, text: str) -> None:
        """Appends a base64 chunk, unless it is left over from an earlier file."""
        if self._path is None or not start == self._path.stat().st_size < self._size:
            return
        try:
            chunk = base64.b64decode(text)[: self._size - start]
        except ValueError as error:
            raise SedlabError(f"{self._title}: the upload was damaged on its way") from error
        with self._path.open("ab") as file:
            file.write(chunk)
        if start + len(chunk) == self._size:
            self._on_file(self._path, self._title)
        elif chunk:
            self._send_msg(start + len(chunk))
