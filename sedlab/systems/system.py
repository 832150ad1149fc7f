"""What a system is to the runner: settings, and a generator that trains a detector in phases."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from sedlab.datasets.dataset import Dataset, Part
from sedlab.errors import SedlabError
from sedlab.scoring.rule import Rule
from sedlab.settings import Settings
from sedlab.systems.detector import Detector

MEASURES = ("segment_er", "segment_f1", "event_er", "event_f1")


@dataclass(frozen=True)
class Snapshot:
    """What one step of an engine leaves in the history. All of it must be fit for JSON."""

    track: str
    step: int  # from 1
    metrics: dict[str, float]  # curves to plot, such as "fitness" or "loss"
    # part ("train", "validation" or "test") -> class -> each of MEASURES; None where it is undefined
    errors: dict[str, dict[str, dict[str, float | None]]] = field(default_factory=dict)
    detail: Any = None  # the system's own: for an evolution, a `Generation`


class Engine(Protocol):
    """A process that advances one step (a generation, an epoch) at a time, and owns its random generator.

    Engines of one phase step at once, on threads or, pickled, on other machines.
    """

    @property
    def track(self) -> str:
        """Its name in the history, unique within a fold: for an evolution, the class."""

    @property
    def taken(self) -> int:
        """Steps so far."""

    @property
    def total(self) -> int:
        """It is done when it has taken this many. Stopping early lowers it."""

    def step(self) -> Snapshot: ...

    def save(self) -> bytes:
        """All that `step` changes, as an `archive`."""

    def load(self, state: bytes) -> None:
        """Go on exactly as the engine that saved `state` would have."""


@dataclass(frozen=True)
class Phase:
    """Engines that the runner takes to their end before the training goes on."""

    title: str
    engines: Sequence[Engine]
    unit: str = "epoch"
    draft: Callable[[], Detector] | None = None  # the best detector so far; called only between steps


def _map_here(function: Callable[[Any], Any], items: Iterable[Any], title: str) -> list[Any]:
    return [function(item) for item in items]


@dataclass(frozen=True)
class Task:
    """What a system may learn from. `data.test` is empty."""

    data: Dataset
    rule: Rule = field(default_factory=Rule)
    seed: int = 0
    watched: Part = field(default_factory=Part)  # the test part, for the snapshots' curves and nothing else
    # Applies a picklable function to items on the run's workers, in order, under a titled progress bar.
    map: Callable[[Callable[[Any], Any], Iterable[Any], str], list[Any]] = _map_here
    note: Callable[[str], None] = lambda text: None  # a choice or caveat, shown and saved with the run


Training = Generator[Phase, None, Detector]


@dataclass(frozen=True)
class System:
    """`train` must be deterministic: a run resumes by calling it again and loading the checkpoints."""

    name: str
    summary: str
    defaults: Settings
    presets: Mapping[str, Mapping[str, Any]]
    train: Callable[[Task, Any], Training]
    detector: type[Detector]
    needs_times: bool = True  # whether it cannot learn from weak labels alone

    def settings(self, preset: str | None = None, changes: Mapping[str, Any] | None = None) -> Settings:
        if preset is not None and preset not in self.presets:
            raise SedlabError(f"{self.name} has no preset {preset!r}: choose from {', '.join(self.presets)}")
        return self.defaults.updated({**(self.presets[preset] if preset else {}), **(changes or {})})
