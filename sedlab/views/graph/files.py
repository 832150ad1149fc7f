"""Networks as files."""

import io
from pathlib import Path

from sedlab.errors import SedlabError
from sedlab.jneat.network import Ensemble, Network
from sedlab.views.graph.networks import Artist

FORMATS = ("svg", "png", "graphml")


def as_ensemble(networks: Network | Ensemble) -> Ensemble:
    return networks if isinstance(networks, Ensemble) else Ensemble((networks,))


def encode(networks: Network | Ensemble, format: str) -> bytes:
    """A picture, or a graph for `networkx.read_graphml`, where an ensemble's nodes are named `member.id`."""
    ensemble = as_ensemble(networks)
    if format == "graphml":
        import networkx as nx

        graphs, buffer = [member.to_networkx() for member in ensemble.members], io.BytesIO()
        prefixes = [f"{member + 1}." for member in range(len(graphs))] if len(graphs) > 1 else ()
        nx.write_graphml(nx.union_all(graphs, rename=prefixes), buffer)
        return buffer.getvalue()
    drawing = Artist().draw(ensemble)
    return drawing.png() if format == "png" else drawing.svg().encode()


def save_network(networks: Network | Ensemble, path: str | Path) -> None:
    """Writes a network or an ensemble as .svg, .png or .graphml."""
    if (format := Path(path).suffix[1:].lower()) not in FORMATS:
        raise SedlabError(f"{path}: a network is saved as .svg, .png or .graphml")
    Path(path).write_bytes(encode(networks, format))
