import pytest
from support.tiny import CLASSES, write_tiny

from sedlab import events
from sedlab.datasets import load_dataset
from sedlab.datasets.labels import read_clips
from sedlab.errors import SedlabError

HEADER = "filename\tonset\toffset\tevent_label\n"


def names(part):
    return [recording.name for recording in part.recordings]


@pytest.mark.parametrize("layout", ["plain", "desed"])
def test_all_four_parts_load(tmp_path, layout):
    dataset = load_dataset(write_tiny(tmp_path, layout=layout))
    assert [len(part) for part in (dataset.train, dataset.test, dataset.weak, dataset.unlabelled)] == [
        4,
        2,
        4,
        2,
    ]
    assert (dataset.classes, len(dataset.train.events), dataset.problems) == (CLASSES, 12, ())
    assert [recording.tags for recording in dataset.weak.recordings[:2]] == [("chirp",), ("hiss",)]


def test_tut_has_folds_as_groups_and_its_evaluation_set_as_the_test_part(folder):
    development, evaluation = "TUT-sound-events-2017-development", "TUT-sound-events-2017-evaluation"
    fold = f"{development}/evaluation_setup/street_fold"
    root = folder(
        {
            f"{fold}1_evaluate.txt": "audio/street/a.wav\tstreet\t0\t1\tcar\r\n",
            f"{fold}1_test.txt": "audio/street/quiet.wav\tstreet\r\n",
            f"{fold}2_evaluate.txt": "audio/street/b.wav\tstreet\t1\t2\tcar\r\n",
            **{f"{development}/audio/street/{name}.wav": 2 for name in ("a", "b", "quiet")},
            f"{evaluation}/meta/street/1.ann": "0.5\t1.5\tcar\n",
            f"{evaluation}/audio/street/1.wav": 2,
        }
    )
    for dataset in load_dataset(root), load_dataset(root / development):
        assert dataset.test.events.to_numpy().tolist() == [["audio/street/1.wav", 0.5, 1.5, "car"]]
        assert [recording.group for recording in dataset.train.recordings] == ["fold 1", "fold 1", "fold 2"]
        assert names(dataset.fold(1).test) == ["audio/street/a.wav", "audio/street/quiet.wav"]
        assert names(dataset.fold(1).train) == ["audio/street/b.wav"]
    with pytest.raises(SedlabError, match="no fold 3; its folds are 1, 2"):
        dataset.fold(3)


def test_the_real_tut_labels(reference_data):
    dataset = load_dataset(reference_data / "tut2017-labels")
    assert (len(dataset.train.labels), len(dataset.train.missing), list(dataset.folds)) == (
        659,
        24,
        [1, 2, 3, 4],
    )


def test_the_real_desed_labels(reference_data):
    dataset = load_dataset(reference_data / "desed2019-labels")
    parts = dataset.weak, dataset.unlabelled, dataset.train, dataset.test
    assert [len(part.missing) for part in parts] == [1578, 14412, 2045, 1168]
    assert dataset.test.labels["filename"].nunique() == 1168 - 15
    assert set(dataset.subsets["eval_dcase2018"]) < set(dataset.test.missing)
    weak = read_clips(reference_data / "desed2019-labels/metadata/train/weak.tsv")
    assert (weak["clip_tags"].map(len) == 1).sum() == 984


def test_missing_and_unreadable_audio_is_left_out_and_named(folder):
    table = HEADER + "".join(f"{name}.wav\t0\t1\tx\n" for name in ("good", "gone", "empty"))
    dataset = load_dataset(folder({"train.tsv": table, "good.wav": 2, "empty.wav": ""}))
    assert (names(dataset.train), dataset.train.missing) == (["good.wav"], ("gone.wav", "empty.wav"))
    assert dataset.train.events["filename"].tolist() == ["good.wav"]
    assert "gone.wav: no such file" in dataset.problems[0]
    assert "empty.wav: cannot be read" in dataset.problems[1]


def test_labels_are_kept_as_given_and_training_sees_their_union(folder):
    table = HEADER + "a.wav\t0\t5\tx\na.wav\t4\t6\tx\na.wav\t7.5\t7.5\tx\nquiet.wav\n"
    train = load_dataset(folder({"train.tsv": table, "a.wav": 9, "quiet.wav": 1})).train
    assert (names(train), len(train.events)) == (["a.wav", "quiet.wav"], 3)
    active = events.roll(train.events_of(train.recordings[0]), ["x"], frames=9, hop=1, any_part=True)
    assert active[:, 0].tolist() == [1, 1, 1, 1, 1, 1, 0, 1, 0]


def test_milliseconds_under_a_header_that_says_seconds(folder):
    root = folder({"a.wav": 3, "a.csv": "name,start_seconds,stop_seconds\nx,0,450\nx,1200,1900\n"})
    with pytest.raises(SedlabError, match=r"a\.csv, line 2: .* past the recording's end .* in seconds\?"):
        load_dataset(root)


def test_what_would_mislead_is_said(folder):
    train = HEADER + "a.wav\t0\t1\tdog\na.wav\t1\t2\tDog\na.wav\t8\t9\tdog\n"
    dataset = load_dataset(
        folder({"train.tsv": train, "test.tsv": HEADER + "a.wav\t0\t1\towl\n", "a.wav": 2})
    )
    expected = [
        "line 4: the event at 8 to 9 s lies past",
        "score 0: owl",
        "flatter the scores",
        "Dog and dog",
    ]
    assert all(words in problem for words, problem in zip(expected, dataset.problems, strict=True))


def test_audio_with_a_label_file_of_any_format_beside_it(folder):
    jams = '{"annotations": [{"data": [{"time": 0, "duration": 1, "value": "jams"}]}]}'
    root = folder(
        {
            **dict.fromkeys(["north/1.wav", "south/1.wav", "2.v2.flac", "3.ogg", "test/4.mp3", "5.WAV"], 2),
            "north/1.txt": "0\t1\taudacity\n",
            "south/1.Table.1.selections.txt": "Begin Time (s)\tEnd Time (s)\tTag\n0\t1\traven\n",
            "2.v2.jams": jams,
            "2.v2.txt": "0\t1\tsummary\n",
            "3.ogg.txt": "",
            "test/4.csv": "onset,offset,label\n0,1,jams\n",
            "notes.txt": "It rained.",
        }
    )
    dataset = load_dataset(root)
    assert dataset.train.events[["filename", "event_label"]].to_numpy().tolist() == [
        ["2.v2.flac", "jams"],
        ["north/1.wav", "audacity"],
        ["south/1.wav", "raven"],
    ]
    assert (len(dataset.train), names(dataset.test), names(dataset.unlabelled)) == (
        4,
        ["test/4.mp3"],
        ["5.WAV"],
    )


@pytest.fixture
def sites(folder):
    clips = [(f"{site}/{site}_{day}.wav", site) for site in "abcde" for day in range(4)]
    table = "file,start,end,species,Site\n" + "".join(f"{name},0,1,owl,{site}\n" for name, site in clips)
    return folder({"labels.csv": table} | {name: 1 for name, _ in clips})


@pytest.mark.parametrize("group", ["site", "folder", r"/(.)_"])
def test_a_split_keeps_named_groups_whole(sites, group):
    dataset = load_dataset(sites, group=group)
    shares = [names(dataset.test), *dataset.folds.values()]
    assert sorted("".join(name[0] for name in share) for share in shares) == [site * 4 for site in "abcde"]
    assert names(load_dataset(dataset.source, group=dataset.group).test) == names(dataset.test)


def test_with_no_split_given_a_fifth_of_the_recordings_is_held_out(sites):
    for dataset in load_dataset(sites), load_dataset(sites / "labels.csv"):
        assert (len(dataset.train), len(dataset.test), len(dataset.folds)) == (16, 4, 4)
    (sites / "labels.csv").rename(sites / "train.csv")
    assert not load_dataset(sites).test.recordings


@pytest.mark.parametrize(
    ("files", "group", "message"),
    [
        ({"notes.txt": "x"}, None, "holds no audio"),
        ({"a.wav": 1}, None, "no labels found"),
        ({"a.wav": 1, "a.txt": "", "a.csv": ""}, None, "both a.csv and a.txt"),
        ({"train.tsv": "", "train.csv": ""}, None, "keep one"),
        ({"train.tsv": "0\t1\tx\n"}, None, "no filename column"),
        (
            {"train.csv": "file,onset,offset,fold\na.wav,0,1,1\na.wav,1,2,2\n"},
            None,
            "line 3: a.wav is in two folds",
        ),
        ({"train.csv": "file,onset,offset,day\na.wav,0,1,1\na.wav,1,2,2\n"}, "day", "line 3: .* another day"),
        ({"train.tsv": "a.wav\t0\t1\tx\n"}, "site", "no column 'site'"),
        ({"train.tsv": "a.wav\t0\t1\tx\n"}, r"(\d+)", "does not match a.wav"),
        ({"train.tsv": "a.wav\t0\t1\tx\n"}, "(", "not a regular expression"),
    ],
)
def test_a_folder_that_cannot_be_read_gets_its_cause(folder, files, group, message):
    with pytest.raises(SedlabError, match=message):
        load_dataset(folder(files), group=group)


def test_a_wrong_path(tmp_path):
    with pytest.raises(SedlabError, match="nowhere: no such folder"):
        load_dataset(tmp_path / "nowhere")
