"""What the benchmarks share: their data, a fair machine, and their tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from threadpoolctl import threadpool_limits

from sedlab import cache

sys.path.append(str(Path(__file__).parents[1] / "tests"))  # for `support`, so import this module first

MIXED = ("outdoor", "clips")


def reference_data() -> Path:
    if not (folder := os.environ.get("SEDLAB_REFERENCE_DATA")):
        sys.exit("This benchmark needs the reference data: set SEDLAB_REFERENCE_DATA to its folder.")
    return Path(folder).resolve()


def find_set(name: str) -> Path:
    """The folder of `outdoor`, `clips`, `finch`, `birds` or `birds/species`.

    The first two are taken from SEDLAB_BENCHMARK_SETS, or else mixed into the cache, once.
    """
    if name not in MIXED:
        return reference_data() / name
    sets = os.environ.get("SEDLAB_BENCHMARK_SETS")
    if sets and (Path(sets) / name).is_dir():
        return Path(sets) / name
    mixed = cache.folder() / "benchmark-sets"
    if not mixed.is_dir():
        scratch = mixed.with_suffix(".part")
        mixer = reference_data().parent / "tools" / "mix_benchmarks.py"
        subprocess.run([sys.executable, mixer, scratch], check=True, stdout=sys.stderr)
        scratch.rename(mixed)
    return mixed / name


@contextmanager
def cores(count: int = 1) -> Iterator[None]:
    """Pin this thread, and any thread or process that it starts, to `count` cores, with one BLAS thread.

    Only Linux can pin. Import the libraries to be limited beforehand.
    """
    with threadpool_limits(1):
        if sys.platform != "linux":
            yield
            return
        allowed = os.sched_getaffinity(0)
        os.sched_setaffinity(0, sorted(allowed)[-count:])
        try:
            yield
        finally:
            os.sched_setaffinity(0, allowed)


def seconds(
    work: Callable[[], object], *, repeats: int = 3, clock: Callable[[], float] = time.perf_counter
) -> float:
    """The shortest of `repeats` runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table, each row as soon as it is known."""
    print("|", " | ".join(header), "|")
    print("|---" * len(header) + "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)
    print()
