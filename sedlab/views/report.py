"""A run's report: one HTML file that needs no server and no network."""

from collections.abc import Iterator
from pathlib import Path

from bokeh.embed import components
from bokeh.resources import Resources
from markupsafe import Markup

import sedlab
from sedlab import archive
from sedlab.errors import SedlabError
from sedlab.runs import WHOLE, Run, layout
from sedlab.scoring import bootstrap
from sedlab.views import theme
from sedlab.views.colours import ACCENT
from sedlab.views.compare.charts import DASH_LEGEND, LearningChart, learning_curves
from sedlab.views.compare.entries import Entry
from sedlab.views.excerpts import excerpt
from sedlab.views.html import joined
from sedlab.views.review import tables
from sedlab.views.review.cards import card, data_url, surroundings
from sedlab.views.review.selection import PLURALS
from sedlab.views.review.trial import Trial, try_run

EXAMPLES = 8  # of each outcome

_PAGE = Markup("""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{name} \N{MIDDLE DOT} sedlab report</title>
<style>{style}</style>
</head>
<body>
<h1>{name}</h1>
<p class="muted">{spec.system} on {spec.title}. Started {spec.created:.10}; reported by sedlab {version}.</p>
{sections}
</body>
</html>
""")


def write_report(run: Run, path: str | Path) -> None:
    """Writes `report`, in place of an earlier one but of no other kind of file."""
    path = Path(path)
    if layout.owns(path) or (path.exists() and path.suffix.lower() not in (".html", ".htm")):
        raise SedlabError(f"{path}: a report replaces only an HTML file: choose another name")
    archive.write_atomically(path, report(run).encode())


def report(run: Run) -> str:
    """Scores, confusions, learning curves, settings, and playable excerpts of the run's audio."""
    if run.detector is None:
        raise SedlabError(f"{run.path}: the run has no detector yet: resume it")
    results, examples = _results(run)
    sheets = (theme.ASSETS / f"{name}.css" for name in ("html", "review", "report"))
    return _PAGE.format(
        name=run.path.name,
        spec=run.spec,
        version=sedlab.__version__,
        style=Markup("".join(sheet.read_text(encoding="utf-8") for sheet in sheets)),
        sections=joined([results, _learning(run), examples, _settings(run)]),
    )


def _results(run: Run) -> tuple[Markup, Markup]:
    """The scores and the examples. Without the very data of the run, only the stored scores are left."""
    try:
        tested = run.checked_data().test or WHOLE not in run.spec.folds
        trial = try_run(run, "test" if tested else "training")
    except SedlabError as error:
        if (scores := run.scores) is None:
            raise
        lack = tables.caveats(f"There are no examples. {error}")
        return _section("Scores", tables.score_tiles(scores) + lack + Markup(scores._repr_html_())), Markup()
    assert trial
    overall = tables.score_tiles(trial.scores, bootstrap(trial.scorer, trial.events))
    classes = _section("Classes", tables.class_table(trial.scores, trial.matches))
    confusion = _section("Confusion", tables.confusion_matrix(trial.matches))
    scored = _section("Scores", overall + tables.footnote(trial))
    return scored + Markup('<div class="pair">{}{}</div>').format(classes, confusion), joined(
        _examples(trial)
    )


def _examples(trial: Trial) -> Iterator[Markup]:
    for outcome, title in PLURALS.items():
        own = trial.matches[trial.matches["outcome"] == outcome]
        if len(own):
            turns = own.groupby("event_label").cumcount().sort_values(kind="stable")
            cards = joined(_playable(trial, row) for row in turns.index[:EXAMPLES])
            hint = f"{min(len(own), EXAMPLES)} of {len(own):,}: the first of each class in turn. "
            hint += "The bar above a picture is the label, and the one below is the detection."
            yield _section(title, Markup('<div class="events">{}</div>').format(cards), hint)


def _playable(trial: Trial, row: int) -> Markup:
    match = trial.matches.loc[row]
    recording = trial.recordings[match["filename"]]
    sound = data_url("audio/flac", excerpt(recording.path, *surroundings(match, recording)).flac)
    return card(trial, trial.matches, row, Markup('<audio controls src="{}"></audio>').format(sound))


def _learning(run: Run) -> Markup:
    if not (curves := learning_curves(run, "segment_f1")):
        return Markup()
    chart = LearningChart(height=260)
    chart.show(((run.path.name, ACCENT, curve) for curve in curves), "segment_f1")
    library = Resources(mode="inline", components=["bokeh"]).js_raw[0]
    script, place = components(chart.plot)
    return _section("Learning", Markup(f"{place}<script>{library}</script>{script}"), DASH_LEGEND)


def _settings(run: Run) -> Markup:
    choices = Entry.of(run.path.name, run).choices
    lines = joined(Markup("<div><b>{}</b> = {}</div>").format(*choice) for choice in choices.items())
    notes = joined(Markup("<p>{}</p>").format(note) for note in run.notes)
    return _section("Settings", notes + Markup('<div class="settings">{}</div>').format(lines))


def _section(title: str, content: Markup, hint: str = "") -> Markup:
    return Markup("<section>{}{}</section>").format(theme.heading(title, hint), content)
