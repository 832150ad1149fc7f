"""What salience refinement costs the default detector, in CPU time on one core."""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from common import cores, find_set, print_table, seconds
from results import RULES
from support.training import completed

from sedlab import audio, load_dataset, systems
from sedlab.scoring import Rule
from sedlab.systems.detector import Detector
from sedlab.systems.system import Task


def costs(name: str, long: Path) -> list[str]:
    data, system = load_dataset(find_set(name)).for_learning(), systems.get("jneat")

    def train(*, refine: bool = True) -> Detector:
        settings = system.settings(changes={"generations": 5, "refine": refine})
        return completed(system.train(Task(data, Rule(**RULES[name])), settings))[0]

    def speed(detector: Detector) -> str:
        return f"{data.train.duration / seconds(lambda: detector.detect(long), clock=time.process_time):.0f}x"

    refined, recordings = train(), data.train.recordings  # from here on, the front end is in the cache
    assert refined.chooser
    soundfile.write(long, np.concatenate([audio.read(one.path) for one in recordings]), recordings[0].rate)
    plain = seconds(lambda: train(refine=False), repeats=1, clock=time.process_time)
    added = seconds(train, repeats=1, clock=time.process_time) - plain
    return [f"`{name}`", f"{added:.1f} s", speed(replace(refined, chooser=None)), speed(refined)]


if __name__ == "__main__":
    with cores(1), tempfile.TemporaryDirectory() as scratch:
        rows = (costs(name, Path(scratch, "long.wav")) for name in ("birds", "finch"))
        print_table(["Set", "Added to training", "`detect`, without", "With"], rows)
