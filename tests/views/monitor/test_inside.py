import networkx as nx
import pytest

import sedlab
from sedlab.views import Inside, Workspace
from sedlab.views.graph.networks import Choice


@pytest.fixture
def inside(evolved):
    view = Inside(Workspace.around(evolved), evolved)
    view.settle()
    return view


def test_it_opens_on_the_champion_and_shows_a_frames_activity(inside, evolved):
    assert inside.ensemble == evolved.detector.ensembles[0]
    inside.seek_time(2.5)
    trace = inside.ensemble.trace(evolved.detector.front.inputs(inside.listening.recording.path))
    frame = int(2.5 / evolved.detector.hop)
    assert f"output 0: {trace.votes[frame, 0]:+.2f}" in inside.networks.graph.content
    assert f"{trace.confidences[frame, 2]:.2f}" in inside.ballot.content
    assert f"{trace.output[frame]:.2f}" in inside.networks.header.content


def test_switching_synapses_off_shows_what_the_score_loses(inside, evolved):
    f1 = evolved.scores.classes["chirp"]["segment_f1"]
    assert f1 > 0 and f"Segment F1</td><td>{f1:.3f}</td><td>{f1:.3f}" in inside.scores.content
    for member, network in enumerate(inside.ensemble.members):
        for synapse in network.synapses:
            if synapse.target == 0:
                inside.click(str(Choice(member, "synapse", synapse.innovation)))
                inside.click("switch")
    inside.settle()
    assert f"Segment F1</td><td>{f1:.3f}</td><td>0.000</td><td>{-f1:.3f}" in inside.scores.content
    assert (inside.trace.output == 0.5).all()
    inside.click("restore")
    assert inside.shown == evolved.detector.ensembles[0]


def test_any_network_of_a_population_can_be_put_in_and_saved(inside):
    inside.picker.step.value = 7
    browser = inside.population
    browser.click("replay")
    browser.settle()
    assert sum(map(len, browser.species.values())) == 3 * 30
    species = [key for key in browser.species if key.startswith("1:")][-1]
    browser.click(species)
    browser.click(str(len(browser.species[species]) - 1))
    network = browser.species[species][-1].network
    assert inside.shown.members[1] == network != inside.picker.subject.ensemble.members[1]
    inside.saved.value = 2
    assert nx.read_graphml(inside.file("graphml")).number_of_edges() == len(network.synapses)


def test_it_says_what_to_do_without_networks(tiny_data, tmp_path):
    assert "no run yet" in Inside(Workspace(tmp_path)).picker.empty.content
    run = sedlab.train(tiny_data, out=tmp_path / "run", system="mlp", epochs=1)
    assert "Choose a run of jneat" in Inside(Workspace.around(run), run).picker.empty.content
