"""The manual's `python` and `sh` examples run, page by page, and its links lead somewhere."""

import contextlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from sedlab.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "data/README.md"]


def examples(page):
    return re.findall(r"^```(python|sh)\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def run_command(line):
    program, *arguments = shlex.split(line, comments=True)
    if program != "sedlab":
        subprocess.run([sys.executable if program == "python" else program, *arguments], check=True)
        return
    try:
        main(arguments)
    except SystemExit as end:
        assert not end.code, line


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_a_pages_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "data/examples", tmp_path / "data/examples")
    namespace = {"__name__": "example"}
    with contextlib.chdir(tmp_path):
        for language, code in examples(page):
            if language == "python":
                exec(compile(code, page.name, "exec"), namespace)
            else:
                for line in code.splitlines():
                    run_command(line)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
