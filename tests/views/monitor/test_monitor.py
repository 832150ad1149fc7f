import math
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import sedlab
from sedlab.jneat.evolution import Generation
from sedlab.runs import Row, State
from sedlab.systems.parts import evolving
from sedlab.views import Monitor, Workspace
from sedlab.views.graph.networks import CHOSEN
from sedlab.views.monitor.history import MOST_POINTS, MOST_SAMPLES, Track


def monitor_of(run, workspace=None):
    monitor = Monitor(workspace or Workspace.around(run), run)
    monitor.settle()
    return monitor


def ensemble_at(run, label, step):
    return Generation.of(run.snapshot(label, step)).ensemble


def test_a_track_stays_small_and_keeps_its_ends():
    track = Track()
    for step in range(1, 5001):
        track.add(Row("a", step, {"loss": step}, {"test": {"a": {"event_f1": 0.5}}} if step == 1 else {}))
    steps, values = track.curve("loss")
    assert len(steps) <= MOST_POINTS + 2 and (steps[0], steps[-1]) == (1, 5000) and (steps == values).all()
    assert len(track.samples()) <= MOST_SAMPLES
    assert track.at(("test", "a", "event_f1"), 4000) == 0.5 and math.isnan(track.at("absent", 1))


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(0, 9)), min_size=1))
def test_the_front_is_what_nothing_beats(points):
    track = Track()
    for step, (size, fitness) in enumerate(points, 1):
        track.add(Row("a", step, {"synapses": size, "fitness": fitness}))
    unbeaten = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    assert [points[step - 1] for *_, step in track.front()] == sorted(unbeaten)


def test_the_slider_leaves_the_live_edge_and_returns(evolve, tmp_path):
    run = evolve(tmp_path / "run", paused=True).step(5)
    monitor = monitor_of(run)
    monitor.seek(2)
    run.step(3)
    monitor.settle()
    assert monitor.scrubber.caption == "Generation 2 of 8"
    expected = run.snapshot("chirp", 2).errors["test"]["chirp"]["segment_f1"]
    assert f"test {expected:.3g}" in monitor.errors["f1"].header.content
    monitor.seek(None)
    run.step(1).stop()
    monitor.settle()
    assert monitor.scrubber.caption == "Generation 9 of 9" and monitor.scrubber.live


def test_only_the_last_node_tapped_stays_selected_over_a_step(evolved):
    monitor = monitor_of(evolved)
    monitor.seek(3)
    view = monitor.evolution.ensemble
    monitor.evolution.click("node:0:0")
    monitor.evolution.click("node:1:0")
    monitor.seek(4)
    assert view.graph.content.count(CHOSEN) == 1
    assert "Output node 0" in view.inspector.content and "population 2" in view.inspector.content


def test_the_inspector_explains_inputs_and_synapses(evolved):
    monitor = monitor_of(evolved)
    network, inspector = ensemble_at(evolved, "chirp", 30).members[0], monitor.evolution.ensemble.inspector
    node = next(node for node in network.nodes if node.feature is not None)
    monitor.evolution.click(f"node:0:{node.id}")
    monitor.settle()
    assert evolved.detector.front.profile(node.feature).title in inspector.content
    synapse = network.synapses[0]
    monitor.evolution.click(f"synapse:0:{synapse.innovation}")
    members = (ensemble_at(evolved, "chirp", step).members[0] for step in range(1, 31))
    present = sum(synapse.innovation in [s.innovation for s in member.synapses] for member in members)
    assert f"{synapse.weight:+.3f}" in inspector.content and f"in {present} of the 30" in inspector.content


def test_a_point_of_the_front_is_saved_as_a_detector(evolved, tmp_path):
    shutil.copytree(evolved.path, tmp_path / "run")
    monitor = monitor_of(sedlab.open_run(tmp_path / "run"))
    monitor.click("class:tone")
    size, fitness, step = monitor.history.tracks[0]["tone"].front()[0]
    monitor.evolution.front.tap(size, fitness)
    monitor.evolution.click("save")
    saved = sedlab.load_detector(tmp_path / "detectors" / "run-1.sedlab")
    assert saved.ensembles == (*evolved.detector.ensembles[:2], ensemble_at(evolved, "tone", step))
    assert saved.ensembles[2].synapses == size and monitor.scrubber.step == step


def test_the_timeline_shows_the_runs_own_events(evolved):
    listening = monitor_of(evolved).listening
    marks, events = listening.timeline.marks, evolved.events
    expected = events[events["filename"] == listening.recording.name]
    assert len(expected) and marks[marks["half"] == "lower"]["onset"].tolist() == expected["onset"].tolist()
    assert (marks["half"] == "upper").sum() == 3


def test_data_that_was_not_named_is_not_heard_but_the_history_shows(evolved):
    monitor = monitor_of(evolved, Workspace(evolved.path.parent))
    assert "--data" in monitor.listening.notice.content and monitor.listening.timeline.path is None
    assert monitor.scrubber.last == 30


def test_a_system_without_networks_shows_its_curves(tiny_data, tmp_path):
    monitor = monitor_of(sedlab.train(tiny_data, out=tmp_path / "run", system="mlp", epochs=3))
    assert "loss" in monitor.metrics.source.data["name"] and not monitor.evolution.ensemble.row.visible
    assert "test" in monitor.errors["er"].source.data["name"] and "tone" in monitor.table.content


def test_a_failed_run_shows_its_error_and_keeps_its_history(evolve, tmp_path, monkeypatch):
    step = evolving.ClassEngine.step
    monkeypatch.setattr(evolving.ClassEngine, "step", lambda self: step(self) if self.taken < 4 else 1 / 0)
    run = evolve(tmp_path / "run", paused=True).step(4)
    with pytest.raises(sedlab.SedlabError):
        run.resume(wait=True)
    monitor = monitor_of(run)
    assert "ZeroDivisionError" in monitor.controls.failure.content and monitor.scrubber.last == 4
    monkeypatch.undo()
    monitor.controls.press("Step")
    monitor.settle()
    assert run.wait().state is State.PAUSED
    monitor.settle()
    assert not monitor.controls.failure.content and monitor.scrubber.last == 5
    run.stop()


def test_a_bad_setting_gets_one_line_and_starts_nothing(tmp_path):
    monitor = Monitor(Workspace(tmp_path))
    monitor.controls.more.value = True
    monitor.controls.form.change("generations", "many")
    monitor.controls.buttons["Start"].clicks += 1
    assert "generations must be a whole number" in monitor.controls.notice.content
    assert "no run yet" in monitor.waiting.content and not any(tmp_path.iterdir())


def test_class_names_stay_text(evolve, tiny_data, tmp_path):
    data = shutil.copytree(tiny_data, tmp_path / "data")
    for table in data.glob("*.tsv"):
        table.write_text(table.read_text().replace("chirp", "<b>x</b>"))
    monitor = monitor_of(evolve(tmp_path / "run", data, generations=2))
    shown = "".join(html.content for html in monitor.__panel__().select(type(monitor.table)))
    assert "&lt;b&gt;x&lt;/b&gt;" in shown and "<b>x" not in shown
