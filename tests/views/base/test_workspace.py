import shutil
import socket

import pytest

from sedlab.errors import SedlabError
from sedlab.views.shell import serve
from sedlab.views.workspace import Workspace


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "runs").mkdir()
    return Workspace(tmp_path / "runs")


def test_names_cannot_leave_the_folder(workspace, evolved):
    (workspace.folder / "link").symlink_to(evolved.path)
    assert workspace.run_names() == []
    for name in ("link", "../elsewhere", str(evolved.path), "", "a\0b"):
        with pytest.raises(SedlabError, match="is not inside"):
            workspace.run(name)


def test_new_paths_are_inside_and_never_taken(workspace, tmp_path):
    first = workspace.new_path("../a/b", ".txt", under="out")
    first.touch()
    second = workspace.new_path("../a/b", ".txt", under="out")
    assert first != second and first.parent == second.parent == workspace.folder / "out"
    (workspace.folder / "link").symlink_to(tmp_path)
    with pytest.raises(SedlabError, match="is not inside"):
        workspace.new_path("a", under="link")


def test_a_run_does_not_open_data_that_was_not_named(workspace, evolved, tiny_data):
    shutil.copytree(evolved.path, workspace.folder / "copy")
    run = workspace.run("copy")
    for attempt in (
        lambda: workspace.dataset_of(run),
        lambda: workspace.check(run),
        lambda: workspace.start(str(tiny_data), system="jneat"),
    ):
        with pytest.raises(SedlabError, match="serve again with --data"):
            attempt()
    assert Workspace(workspace.folder, [tiny_data]).dataset_of(run).classes == evolved.spec.classes


def test_a_table_in_the_folder_reaches_only_named_audio(workspace, tiny_data):
    table = workspace.folder / "labels" / "train.tsv"
    table.parent.mkdir()
    table.write_text(f"filename\tonset\toffset\tevent_label\n{tiny_data}/audio/train0.wav\t0\t1\ttone\n")
    with pytest.raises(SedlabError, match="not part of the data sets"):
        workspace.dataset(str(table.parent))
    assert len(Workspace(workspace.folder, [tiny_data]).dataset(str(table.parent)).train) == 1


def test_bad_start_up_arguments_get_one_line(tmp_path):
    with pytest.raises(SedlabError, match="no such file or folder"):
        serve(tmp_path, data=[tmp_path / "absent"], show=False)
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SedlabError, match="another port"):
        serve(tmp_path, port=taken.getsockname()[1], show=False)
