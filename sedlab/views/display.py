"""How runs and networks show themselves in a notebook."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sedlab.jneat.network import Ensemble, Network
    from sedlab.runs import Run


def network_html(networks: "Network | Ensemble") -> str:
    from sedlab.views.graph.files import as_ensemble
    from sedlab.views.graph.networks import Artist, legend

    return str(Artist().draw(as_ensemble(networks)).svg(style="max-width:100%;height:auto") + legend())


def run_bundle(run: "Run", include: Any = None, exclude: Any = None) -> Any:
    """The run's monitor, which is live while the run is."""
    from sedlab.views.monitor.page import Monitor
    from sedlab.views.workspace import Workspace

    return Monitor(Workspace.around(run), run)._repr_mimebundle_(include, exclude)
