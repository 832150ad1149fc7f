"""The manual's `python` and `sh` examples run, page by page, and its links lead somewhere.

Its other commands need the papers' data, hours of work or SLURM, so they are only parsed.
"""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
import typer.main
from support.servers import background, free_port, listening
from support.tiny import write_tiny

from sedlab.cli import app, main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "data/README.md"]


def blocks(page, languages="python|sh"):
    text = page.read_text().replace("\\\n", "")
    return re.findall(rf"^```({languages})\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def run_command(line, servers):
    program, *arguments = shlex.split(line, comments=True)
    if arguments[-1] == "&":
        servers.enter_context(background(["-m", program, *arguments[:-1]]))
    elif arguments[0] == "serve":
        serve_a_page(program, arguments[1:])
    elif program != "sedlab":
        subprocess.run([sys.executable if program == "python" else program, *arguments], check=True)
    else:
        try:
            main(arguments)
        except SystemExit as end:
            assert not end.code, line


def serve_a_page(program, arguments):
    port = free_port()
    at = arguments.index("--args") if "--args" in arguments else len(arguments)
    quiet = ["--port", port, *["--no-show"] * (program == "sedlab")]
    with listening(["-m", program, "serve", *arguments[:at], *quiet, *arguments[at:]], port) as server:
        assert b"<title>" in build_opener(ProxyHandler({})).open(server.url).read()
        assert "Traceback" not in server.log()


@pytest.mark.parametrize("page", list(filter(blocks, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path):
    for folder in ("data/examples", "apps"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "NEW_AUDIO").mkdir()
    shutil.copy(write_tiny(tmp_path / "RECORDINGS") / "audio/test0.wav", tmp_path / "NEW_AUDIO/dawn.wav")
    namespace, scheduler = {"__name__": "example"}, str(free_port())
    with contextlib.chdir(tmp_path), contextlib.ExitStack() as servers:
        for language, code in blocks(page):
            if language == "python":
                exec(compile(code, page.name, "exec"), namespace)
            else:
                for line in code.replace("8786", scheduler).splitlines():
                    run_command(line, servers)


def test_the_commands_that_cannot_run_here_are_well_formed():
    commands, found = typer.main.get_command(app).commands, set()
    for language, code in (block for page in PAGES for block in blocks(page, "text|bash")):
        if language == "bash":
            subprocess.run(["bash", "-n"], input=code, text=True, check=True)
        for line in re.findall(r"^(?:sedlab|make) .*", code, re.MULTILINE):
            program, name, *arguments = shlex.split(line, comments=True)
            found.add(name)
            if program == "make":
                assert re.search(rf"^{name}:", (ROOT / "Makefile").read_text(), re.MULTILINE), line
            else:
                commands[name].make_context(name, arguments)
    assert found >= {"lab", "reproduce", "sweep"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
