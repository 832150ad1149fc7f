import itertools
import math
from xml.etree import ElementTree

import networkx as nx
import pytest
from PIL import Image, ImageColor

from sedlab.errors import SedlabError
from sedlab.jneat.activations import Activation
from sedlab.jneat.evolution import Generation
from sedlab.jneat.genome import Kind
from sedlab.jneat.network import Ensemble, Network, Node, Synapse
from sedlab.views import save_network
from sedlab.views.graph.networks import GONE, NEW, NODE_COLOURS, RADIUS, Accents, Artist
from sedlab.views.graph.places import Places
from sedlab.views.graph.shapes import Curve, Disc, Text

NETWORK = Network(
    (
        Node(0, Kind.OUTPUT, Activation.SIGMOID, 2),
        Node(1, Kind.INPUT, Activation.TANH, 0, 0),
        Node(2, Kind.BIAS, Activation.IDENTITY, 0),
        Node(7, Kind.HIDDEN, Activation.LEAKY_RECTIFIER, 1),
    ),
    (
        Synapse(1, 1, 7, 3.0, False),
        Synapse(2, 7, 0, -0.5, False),
        Synapse(3, 0, 7, -1.0, True),
        Synapse(4, 7, 7, 1.5, True),
    ),
)


def shapes(network, kind, **accents):
    drawing = Artist().draw(Ensemble((network,)), Accents(**accents))
    return [shape for shape in drawing.shapes if isinstance(shape, kind)]


def test_the_drawing_follows_the_papers_legend():
    curves = {curve.key: curve for curve in shapes(NETWORK, Curve)}
    positive, negative, back, loop = (curves[f"synapse:0:{number}"] for number in (1, 2, 3, 4))
    dark, light, orange, red = (ImageColor.getrgb(curve.colour) for curve in (positive, negative, back, loop))
    assert dark[2] == max(dark) and light[2] == max(light) and sum(light) > sum(dark)
    assert orange[0] == max(orange) and red[0] == max(red) and orange[1] > 2 * red[1]
    assert positive.width > loop.width > back.width > negative.width
    assert abs(loop.points[1] - loop.points[0]) > 3 * RADIUS
    assert {"7 [1]", "RL", "0 [2]", "S", "T"} <= {text.text for text in shapes(NETWORK, Text)}
    assert [disc.colour for disc in shapes(NETWORK, Disc)] == [NODE_COLOURS[n.kind] for n in NETWORK.nodes]


def test_only_what_changed_stands_out():
    def marked(network, before):
        found = shapes(network, Curve | Disc, before=Ensemble((before,)))
        return [shape.colour for shape in found if shape.colour in (NEW, GONE)]

    assert marked(NETWORK, NETWORK) == []
    assert marked(NETWORK, NETWORK.without(3)) == [NEW]
    assert marked(NETWORK.without(3), NETWORK) == [GONE]


def test_nodes_keep_their_places_over_an_evolution_and_do_not_overlap(evolved):
    places, before, hidden = Places(330), {}, 0
    for step in range(1, 31):
        network = Generation.of(evolved.snapshot("tone", step)).ensemble.members[0]
        now = places.of(network)
        assert all(now[id] == before[id] for id in now.keys() & before.keys())
        assert min(itertools.starmap(math.dist, itertools.combinations(now.values(), 2))) >= 2 * RADIUS
        before, hidden = now, hidden + network.hidden
    assert hidden


def test_networks_are_saved_as_pictures_and_graphs(tmp_path):
    for format in ("svg", "png", "graphml"):
        save_network(NETWORK, tmp_path / f"network.{format}")
    assert len(ElementTree.parse(tmp_path / "network.svg").findall(".//{*}circle")) == 4
    colours = {colour for _, colour in Image.open(tmp_path / "network.png").getcolors(2**20)}
    assert set(map(ImageColor.getrgb, NODE_COLOURS.values())) <= colours
    assert nx.read_graphml(tmp_path / "network.graphml")["7"]["7"]["weight"] == 1.5
    save_network(Ensemble((NETWORK, NETWORK)), tmp_path / "both.graphml")
    assert nx.read_graphml(tmp_path / "both.graphml").has_edge("2.1", "2.7")
    with pytest.raises(SedlabError, match="is saved as"):
        save_network(NETWORK, tmp_path / "network.pdf")


def test_networks_and_ensembles_display_themselves():
    assert NETWORK._repr_html_().count("<circle") == 4
    assert Ensemble((NETWORK,) * 3)._repr_html_().count("<circle") == 12
