import contextlib
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlab import events
from sedlab.datasets import label_file_name, read_labels, sheets, write_labels
from sedlab.datasets.labels import read_clips
from sedlab.errors import SedlabError

EXAMPLES = Path(__file__).parents[2] / "data" / "examples"
STRONG = sorted(path for path in EXAMPLES.iterdir() if path.name != "weak.tsv")
HEADER = "filename\tonset\toffset\tevent_label\n"


@pytest.fixture
def read(folder):
    return lambda text: read_labels(folder({"labels.txt": text}) / "labels.txt").to_numpy().tolist()


@pytest.mark.parametrize("path", STRONG, ids=lambda path: path.name)
def test_every_example_holds_the_same_events(path):
    table = read_labels(path).dropna().round(6)
    expected = [[0.52, 1.875, "frog"], [1.25, 4, "reed warbler"], [6.1, 6.48, "frog"]]
    assert table[["onset", "offset", "event_label"]].to_numpy().tolist() == expected


@pytest.mark.parametrize(
    ("name", "count"),
    {
        "audacity.txt": 77,
        "audacity-with-frequencies.txt": 18,
        "raven.Table.1.selections.txt": 6,
        "raven-no-selections.txt": 0,
        "dcase.ann": 40,
        "scaper.jams": 3,
        "das.csv": 79,
    }.items(),
)
def test_real_label_files(reference_data, name, count):
    assert len(read_labels(reference_data / "formats" / name)) == count


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffFilename;Onset;Offset;Event_Label\r\n\r\na b.wav;1,5;62,25;gull\r\n;;;\r\n",
        'sep=,\n"label","end","file","start"\n"gull","62,25","a b.wav","1,5"',
        "Labels of a b.wav\nRecording\n\n# checked twice\n"
        "file, start (s), stop (s), species\n./a b.wav, 1.5, 62.25, gull\n",
        ",event_label,onset,offset,filename,\n0,gull,1.5,62.25,a b.wav,\n",
        'file\tonset_ms\tduration_ms\tclass\tnotes\na b.wav\t1500\t60750\tgull\t"two\nlines"\n',
        "file|from|to|Art\na b.wav|0:01.5|00:01:02,25|gull\n",
        HEADER + HEADER + "a b.wav\t15e-1\t62.25 s\tgull\r",
        "a b.wav\tstreet\t1.5\t62.25\tgull\tmixture\ta001\n",
        "Field season\ngull;1,5;62,25;a b.wav\n",
        '"a b.wav" 1.5  62.25 gull\n',
        "Selection\tBegin Time (s)\tEnd Time (s)\tBegin File\tFile Offset (s)\tCall\n"
        "7\t601.5\t662.25\ta b.wav\t1.5\tgull\n",
    ],
)
def test_tables_as_people_save_them_read_like_a_clean_one(read, text):
    assert read(text) == [["a b.wav", 1.5, 62.25, "gull"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1\t2\t3\n", [["", 1, 2, "3"]]),
        ("3,0.5,1.5\n", [["", 0.5, 1.5, "3"]]),
        ("1.5\t1.5\t\n", [["", 1.5, 1.5, "event"]]),
        ("0.5 1.0 reed warbler\n2 3 owl\n", [["", 0.5, 1, "reed warbler"], ["", 2, 3, "owl"]]),
        ('0\t1\t"big dog\n2\t3\tcat, young\n', [["", 0, 1, '"big dog'], ["", 2, 3, "cat, young"]]),
        ("1,070;1,154;x\n", [["", 1.07, 1.154, "x"]]),
        ("1,070\t1,154.5\tx\n", [["", 1070, 1154.5, "x"]]),
        ("1.070;1.154,5;x\n", [["", 1070, 1154.5, "x"]]),
        ("0;1;Mo\u0308we\u00a0II\n", [["", 0, 1, "Möwe II"]]),
        ("label,onset,offset\n#1,0,1\n", [["", 0, 1, "#1"]]),
        ("onset,offset,species,annotation\n0,1,,owl\n", [["", 0, 1, "owl"]]),
        ("", []),
    ],
)
def test_doubtful_cells_are_read_rightly(read, text, expected):
    assert read(text) == expected


def test_a_recording_without_events_is_listed():
    last = read_labels(EXAMPLES / "dcase.tsv").iloc[-1]
    assert (last["filename"], np.isnan(last["onset"])) == ("audio/meadow.wav", True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER + "a.wav\t1\t2\tx\n\na.wav\t3\t2\tx\n", "line 4: the offset 2.0 s is before its onset 3.0 s"),
        (HEADER + "a.wav\t-1\t2\tx\n", "line 2: the time -1.0 s is negative"),
        (HEADER + "a.wav\tsoon\t2\tx\n", "line 2: the onset 'soon' is not a time"),
        (HEADER + "a.wav\tNaN\t2\tx\n", "line 2: the event has no onset"),
        (HEADER + "a.wav\t1\t1e999\tx\n", "line 2: .* past the limit of 168 hours"),
        (HEADER + "a.wav\t1\t2\tx\na.wav\t1\t2\t\n", "line 3: the event has no class"),
        (HEADER + "a.wav\t1\t2\tx\n\t1\t2\tx\n", "line 3: the row has no filename"),
        (HEADER + "a.wav\t950\t1,070\tx\n", "line 2: .*'1,070' may have decimals or thousands"),
        (HEADER + 'a.wav\t1\t2\t"x\na.wav\t3\t4\ty"\n', "line 2: .* is a quote left open"),
        ("0.5\t\tx\n2\t3\tx\n", "line 1: the event has no offset"),
        ("file,onset,offset,label\na.wav,1,5,2,5,x\n", "line 2: 6 cells under 4 headings"),
        ("0,1,owl\n2,3,gull, young\n", "line 2: the row has more cells"),
        ("1,2,5,owl\n", "line 1: the class may be a number or a name"),
        ("a.wav,0.5,owl,1.5\n", "line 1: the onset and offset are not side by side"),
        ("von;bis;Art\n1;2;x\n", "line 1: expected the columns"),
        ("onset,onset,offset\n1,2,3\n", "line 1: two columns are called 'onset'"),
        ("onset,offset,Art,Ort\n1,2,x,y\n", "which of art, ort is the class"),
        ("onset_sample,offset_sample\n100,200\n", "the onset is in sample; give it in seconds"),
        ("filename\tevent_labels\na.wav\tx\n", "no onset column"),
        ("a\0b", "not UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_file_and_line(read, text, message):
    with pytest.raises(SedlabError, match=rf"labels\.txt.*{message}"):
        read(text)


def test_files_past_the_limits_are_refused(read, monkeypatch):
    with pytest.raises(SedlabError, match="at most 1,000,000 rows"):
        read("0\t1\tx\n" * (sheets.MAX_ROWS + 2))
    monkeypatch.setattr(sheets, "MAX_BYTES", 2**20)
    with pytest.raises(SedlabError, match="at most 1 MB"):
        read("x" * 2**21)


def test_weak_labels_are_parted_at_commas_outside_known_classes(folder):
    path = folder({"weak.tsv": "filename\tevent_labels\na.wav\towl, gull, young,NA\nb.wav\t\n"}) / "weak.tsv"
    assert read_clips(path, {"gull, young"})["clip_tags"].tolist() == [("owl", "gull, young", "NA"), ()]


@pytest.mark.parametrize("format", ["dcase", "audacity", "raven"])
def test_names_read_back_as_written_and_none_is_a_formula(tmp_path, format):
    names = [
        "NA",
        "None",
        "0",
        "01",
        "Möwe",
        "a, b; c",
        "<b>x</b>",
        "=1+1",
        "'=1",
        "@a",
        "-",
        "+",
        'say "a"',
        "#",
    ]
    table = events.table(("=a.wav", at + 0.1, at + 1 / 3, name) for at, name in enumerate(names))
    path = tmp_path / label_file_name("audio/a.wav", format)
    write_labels(table, path, format)
    assert read_labels(path).equals(table if format == "dcase" else table.assign(filename=""))
    cells = path.read_text(encoding="utf-8").replace("\n", "\t").split("\t")
    assert not [cell for cell in cells if cell.lstrip('"').startswith(tuple("=+-@"))]


def test_an_empty_estimate_keeps_its_header(tmp_path):
    write_labels(events.table(columns=events.ESTIMATE), tmp_path / "events.tsv")
    assert (tmp_path / "events.tsv").read_text() == "filename\tonset\toffset\tevent_label\tconfidence\n"


def test_writing_refuses_what_it_cannot_do(tmp_path):
    two = events.table([("a.wav", 0, 1, "x"), ("b.wav", 0, 1, "x")])
    (tmp_path / "taken").mkdir()
    for name, format, message in [
        ("a", "raven", "one recording"),
        ("a", "xml", "no label"),
        ("taken", "dcase", "written"),
    ]:
        with pytest.raises(SedlabError, match=message):
            write_labels(two, tmp_path / name, format)
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]


PIECES = [
    *"\t\n\r,;|\" '#\\-.:01",
    "1,234",
    "1e9",
    "nan",
    "a.wav",
    "onset",
    "offset",
    "duration",
    "label",
    "file",
]
PIECES += ["selection", "File Offset", "score", "(ms)", "{", "]", "null", "\ufeff", "²", "\x85"]
junk = st.one_of(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join).map(str.encode), st.binary(max_size=4)
)


@settings(max_examples=400)
@given(
    st.sampled_from(sorted(EXAMPLES.iterdir())),
    st.lists(
        st.tuples(st.integers(0, 400), st.sampled_from([0, 1, 3, 20, 999]), junk), min_size=1, max_size=4
    ),
)
def test_a_damaged_file_gives_sound_events_or_a_one_line_error(tmp_path_factory, example, edits):
    content = bytearray(example.read_bytes())
    for start, length, piece in edits:
        content[start % (len(content) + 1) : start % (len(content) + 1) + length] = piece
    path = tmp_path_factory.getbasetemp() / f"fuzz{example.suffix}"
    path.write_bytes(content)
    with contextlib.suppress(SedlabError):
        assert all(isinstance(tag, str) and tag for tags in read_clips(path)["clip_tags"] for tag in tags)
    try:
        table = read_labels(path).dropna(subset="onset")
    except SedlabError as error:
        assert str(error).startswith(str(path))
        assert "\n" not in str(error)
    else:
        assert (
            (table["onset"] >= 0) & (table["offset"] >= table["onset"]) & (table["event_label"] != "")
        ).all()
