"""The DCASE 2017 baseline: a small perceptron on a few frames of log mel energies."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sedlab import archive, streams
from sedlab.decoding import Decoding
from sedlab.features.mel import LogMel
from sedlab.settings import Settings, setting
from sedlab.systems.detector import Detector, Size
from sedlab.systems.parts.front import prepare, round_hop, short_event, usual_rate
from sedlab.systems.parts.optimisers import Adam
from sedlab.systems.parts.perceptron import Perceptron
from sedlab.systems.parts.shards import Shard, Shards
from sedlab.systems.system import Phase, Snapshot, System, Task, Training


@dataclass(frozen=True, kw_only=True)
class MlpSettings(Settings):
    window: float | None = setting(None, "Length of the analysis window, in seconds.", low=0.001, high=2)
    hop: float | None = setting(None, "Seconds between frames.", low=0.001, high=2)
    sample_rate: int | None = setting(None, "Audio is resampled to this, in Hz.", low=1000, high=384_000)
    bands: int = setting(40, "Mel bands.", low=1, high=256)
    context: int = setting(2, "Frames seen on each side of the present one.", low=0, high=50)
    layers: int = setting(2, "Hidden layers.", low=0, high=8)
    units: int = setting(50, "Units in each hidden layer.", low=1, high=2048)
    dropout: float = setting(0.2, "Share of the hidden units dropped in training.", low=0, high=0.9)
    epochs: int = setting(40, "Passes over the training audio.", low=1, high=100_000)
    batch: int = setting(256, "Frames in each update.", low=1, high=16_384)
    learning_rate: float = setting(0.003, "Adam's rate, which falls to zero by the end.", low=1e-6, high=1)
    median: float | None = setting(None, "Length of the median filter, in seconds.", low=0, high=60)


BASELINE = {"window": 0.04, "hop": 0.02, "sample_rate": 44_100, "median": 0.54, "learning_rate": 0.001}


@dataclass(frozen=True, kw_only=True, eq=False)
class MlpDetector(Detector):
    mel: LogMel
    mean: np.ndarray  # (bands,), over the training audio
    deviation: np.ndarray
    context: int  # frames on each side
    network: Perceptron

    def __post_init__(self) -> None:
        bands, sizes = self.mel.bands, self.network.sizes
        if not self.mean.shape == self.deviation.shape == (bands,):
            raise ValueError("the means and deviations do not fit the mel bands")
        if (sizes[0], sizes[-1]) != ((2 * self.context + 1) * bands, len(self.classes)):
            raise ValueError("the perceptron does not fit the frames and classes")

    @property
    def size(self) -> Size:
        return Size(len(self.network.parameters) + 2 * self.mel.bands + self.chooser_parameters)

    def stage(self, rate: int, channels: int) -> streams.Stage:
        return streams.Chain(self.mel.stage(rate, channels), self.scoring())

    def scoring(self) -> streams.Stage:
        """From log mel frames to frame scores."""
        return streams.Blocks(self._scores, frames=256, before=self.context, after=self.context, pad="edge")

    def inputs(self, around: np.ndarray) -> np.ndarray:
        """From (rows, 2 * context + 1, bands) log mel frames to the perceptron's inputs."""
        return ((around - self.mean) / self.deviation).reshape(len(around), -1)

    def _scores(self, frames: np.ndarray) -> np.ndarray:
        """Digital silence is like nothing that the perceptron has seen, and scores 0."""
        around = frames[np.arange(len(frames) - 2 * self.context)[:, None] + np.arange(2 * self.context + 1)]
        heard = (around[:, self.context] > np.log(2 * self.mel.floor)).any(axis=1, keepdims=True)
        return self.network.outputs(self.inputs(around)) * heard


@dataclass(eq=False)
class _State:
    epochs: int
    network: Perceptron
    adam: Adam


class Epochs:
    """Trains the perceptron, an epoch a step. Each epoch's random numbers follow from the seed alone."""

    track = "mlp"

    def __init__(self, task: Task, settings: MlpSettings) -> None:
        self.settings, self.seed, self.total = settings, task.seed, settings.epochs
        classes, (mel, decoding) = task.data.classes, _time_scales(task, settings)
        parts = {"train": task.data.train, "test": task.watched}
        prepare(task, mel, [recording for part in parts.values() for recording in part.recordings])
        self.shards = {
            name: Shards(part, mel, classes, task.rule, seed=task.seed)
            for name, part in parts.items()
            if part
        }
        if any(len(shards.parts) > 1 for shards in self.shards.values()):
            task.note(
                "The audio is long, so each epoch's errors are those of a fixed sample of its recordings."
            )
        sizes = [(2 * settings.context + 1) * mel.bands, *[settings.units] * settings.layers, len(classes)]
        network = Perceptron.untrained(sizes, np.random.default_rng(task.seed))
        self.state = _State(0, network, Adam(*np.zeros((2, len(network.parameters)), np.float32)))
        mean, deviation = _statistics(self.shards["train"], mel.bands)
        self.untrained = MlpDetector(
            system="mlp",
            classes=classes,
            hop=mel.hop,
            decodings=(decoding,) * len(classes),
            mel=mel,
            mean=mean,
            deviation=deviation,
            context=settings.context,
            network=network,
        )

    @property
    def taken(self) -> int:
        return self.state.epochs

    def detector(self) -> MlpDetector:
        return replace(self.untrained, network=self.state.network)

    def step(self) -> Snapshot:
        random = np.random.default_rng([self.seed, self.taken + 1])
        network = replace(self.state.network, parameters=self.state.network.parameters.copy())
        rate = self.settings.learning_rate * (1 - self.taken / self.total)
        losses = []
        for inputs, targets in self._batches(random):
            loss, gradient = network.gradient(inputs, targets, dropout=self.settings.dropout, random=random)
            network.parameters[:] += self.state.adam.change(gradient, rate)
            losses.append(loss)
        self.state = _State(self.taken + 1, network, self.state.adam)
        errors = {name: self._errors(shards.first) for name, shards in self.shards.items()}
        return Snapshot(self.track, self.taken, {"loss": float(np.mean(losses))}, errors)

    def _batches(self, random: np.random.Generator) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for shard in self.shards["train"]:
            rows = random.permutation(len(shard.frames))
            for batch in np.array_split(rows, -(-len(rows) // self.settings.batch)):
                yield self.untrained.inputs(shard.around(batch, self.settings.context)), shard.targets[batch]

    def _errors(self, shard: Shard) -> dict[str, dict[str, float | None]]:
        detector = self.detector()
        columns = zip(detector.classes, frame_scores(detector, shard).T, detector.decodings, strict=True)
        return {label: shard.marker.errors(label, scores, decoding) for label, scores, decoding in columns}

    def save(self) -> bytes:
        return archive.dumps(self.state)

    def load(self, state: bytes) -> None:
        self.state = archive.loads(state, _State)


def frame_scores(detector: MlpDetector, shard: Shard) -> np.ndarray:
    """(frames, classes), as `shard.marker` takes them."""
    return np.concatenate([streams.drain(detector.scoring(), [frames]) for frames in shard.recordings()])


def _time_scales(task: Task, settings: MlpSettings) -> tuple[LogMel, Decoding]:
    """The baseline's, or shorter where the training events are short."""
    event = short_event(task.data.train)
    hop = settings.hop or min(round_hop(event / 8), BASELINE["hop"])
    median = min(event / 2, BASELINE["median"]) if settings.median is None else settings.median
    rate = settings.sample_rate or usual_rate(task.data.train)
    mel = LogMel(rate, settings.window or 2 * hop, hop, settings.bands, power=1, floor=1e-5)
    task.note(
        f"Features: {mel.bands} log mel bands at {rate:,} Hz, with a window of {mel.window * 1000:.3g} ms "
        f"every {mel.hop * 1000:.3g} ms. Median filter: {median:.2g} s."
    )
    brief = 0.1 * median / BASELINE["median"]  # the baseline's shortest event and gap, in proportion
    return mel, Decoding(median=median, gap=brief, min_length=brief)


def _statistics(shards: Shards, bands: int) -> tuple[np.ndarray, np.ndarray]:
    """Each band's mean and standard deviation."""
    count, sums, squares = 0, np.zeros(bands), np.zeros(bands)
    for shard in shards:
        count += len(shard.frames)
        sums += shard.frames.sum(axis=0, dtype=float)
        squares += np.einsum("fb,fb->b", shard.frames, shard.frames, dtype=float)
    variance = squares / count - (sums / count) ** 2
    return (sums / count).astype(np.float32), np.sqrt(variance.clip(0.01)).astype(np.float32)


def train(task: Task, settings: MlpSettings) -> Training:
    engine = Epochs(task, settings)
    yield Phase("Training", [engine], draft=engine.detector)
    return engine.detector()


SYSTEM = System(
    name="mlp",
    summary="The DCASE 2017 baseline: a small perceptron on log mel energies.",
    defaults=MlpSettings(),
    presets={"paper": BASELINE},
    train=train,
    detector=MlpDetector,
)
