"""The pages under one navigation, and the server."""

import asyncio
import pkgutil
import socket
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import panel as pn
from tornado.web import RedirectHandler
from tornado.websocket import WebSocketClosedError

from sedlab import systems
from sedlab.errors import SedlabError
from sedlab.jneat.activations import Activation
from sedlab.views.base import View
from sedlab.views.theme import ASSETS, column
from sedlab.views.workspace import Workspace, from_command_line

LOOPBACK = "127.0.0.1"

_LOGO = (
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24" stroke-width="3" stroke-linecap="round">'
    '<path d="M3 10v4M15 7v10" stroke="#56b4e9"/><path d="M9 3v18M21 10v4" stroke="#e69f00"/></svg>'
)


@dataclass(frozen=True)
class Page:
    title: str
    view: str  # "module:Class" of a `View` that is made from a workspace


PAGES = {
    "monitor": Page("Monitor", "sedlab.views.monitor.page:Monitor"),
    "inside": Page("Inside a network", "sedlab.views.inside.page:Inside"),
    "errors": Page("Errors", "sedlab.views.review.errors:Errors"),
    "tuning": Page("Tuning", "sedlab.views.review.tuning:Tuning"),
    "corrections": Page("Corrections", "sedlab.views.review.correcting:Correcting"),
    "salience": Page("Salience", "sedlab.views.salience.page:Salience"),
    "compare": Page("Compare", "sedlab.views.compare.page:Compare"),
    "data": Page("Data", "sedlab.views.data:DataView"),
}


def page(slug: str, workspace: Workspace, *, navigation: bool = True) -> pn.Template:
    """A new instance of a page, for one browser tab."""
    view: View = pkgutil.resolve_name(PAGES[slug].view)(workspace)
    view.settle(patience=0.4)  # a page that arrives filled in is laid out only once
    holder = column()  # filled afterwards, since a template is slow to describe what it is given
    template = pn.Template((ASSETS / "page.html").read_text(encoding="utf-8"), items={"view": holder})
    holder.append(view)
    links = [(name, item.title) for name, item in PAGES.items()] if navigation else [("", PAGES[slug].title)]
    variables = {"page_title": PAGES[slug].title, "links": links, "logo": _LOGO, "folder": workspace.folder}
    for name, value in variables.items():
        template.add_variable(name, value)
    return template


def app(slug: str) -> pn.Template:
    """One page alone, for `panel serve APP --args [RUNS_FOLDER] [--data DATA ...]`."""
    return page(slug, from_command_line(), navigation=False)


def _warm_up() -> None:
    """Loads the code that the first page and its first click would wait for."""
    for entry in PAGES.values():
        pkgutil.resolve_name(entry.view)
    systems.get(systems.DEFAULT)
    threading.Thread(target=Activation.TANH.curve, args=[np.zeros(1)], daemon=True).start()


def _report(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """A tab that closes in the middle of an update is no fault."""
    if not isinstance(context.get("exception"), WebSocketClosedError):
        loop.default_exception_handler(context)


def serve(
    runs_folder: str | Path = "runs",
    *,
    data: Sequence[str | Path] = (),
    port: int = 5006,
    address: str = LOOPBACK,
    show: bool = True,
) -> None:
    """Serves every page until interrupted. Whoever can reach `address` can use the runs and hear the data."""
    workspace = Workspace(runs_folder, data)
    pages: dict[str, Any] = {slug: lambda slug=slug: page(slug, workspace) for slug in PAGES}
    hosts = {"localhost", address} | (
        set() if address == LOOPBACK else {socket.gethostname(), socket.getfqdn()}
    )
    _warm_up()
    try:
        server = pn.io.server.get_server(
            pages,
            port=port,
            address=address,
            websocket_origin=[f"{host}:{port}" for host in hosts],
            extra_patterns=[("/", RedirectHandler, {"url": next(iter(PAGES)), "permanent": False})],
            use_index=False,
            unused_session_lifetime_milliseconds=15_000,
            check_unused_sessions_milliseconds=3_000,
        )
    except OSError as error:
        raise SedlabError(
            f"cannot listen on {address}:{port} ({error.strerror}): try another port"
        ) from error
    print(f"sedlab is at http://{address}:{port}/ with the runs in {workspace.folder}", flush=True)
    server.io_loop.asyncio_loop.set_exception_handler(_report)  # type: ignore[attr-defined]
    server.start()
    if show:
        server.io_loop.add_callback(server.show, "/")
    server.io_loop.start()
