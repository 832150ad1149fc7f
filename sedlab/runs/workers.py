"""Where work is done: threads here, or a Dask cluster. Both are a `concurrent.futures.Executor`."""

import collections
import contextlib
import functools
import importlib
import operator
import os
import pickle
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

import threadpoolctl

from sedlab.errors import SedlabError

T = TypeVar("T")
CONNECTING = 10.0  # seconds to wait for a scheduler


class _Shared:
    """A context that its first user enters and its last user leaves, from any threads."""

    def __init__(self, make: Callable[[], contextlib.AbstractContextManager]) -> None:
        self.make, self.entered = make, contextlib.ExitStack()
        self.guard, self.users = threading.Lock(), 0

    def __enter__(self) -> None:
        with self.guard:
            if not self.users:
                self.entered.enter_context(self.make())
            self.users += 1

    def __exit__(self, *_: object) -> None:
        with self.guard:
            self.users -= 1
            if not self.users:
                self.entered.close()


@functools.cache
def _libraries() -> threadpoolctl.ThreadpoolController:
    importlib.import_module("scipy.linalg")  # brings a second BLAS, and only loaded ones are found
    return threadpoolctl.ThreadpoolController().select(user_api="blas")


# Inside, BLAS sums in one order, whatever the machine's number of cores.
one_blas_thread = _Shared(lambda: _libraries().limit(limits=1))


class Workers:
    """Threads of this process. The kernels that matter release the GIL."""

    remote = False  # whether a worker changes a copy of what it is given
    slice = 0.1  # seconds for which an engine steps before it reports

    def __init__(
        self, executor: Executor, *, capacity: int, owner: contextlib.AbstractContextManager
    ) -> None:
        self.executor = executor
        self.capacity = capacity  # tasks to keep in flight, so that no worker waits
        self.lease = _Shared(lambda: owner)

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self.executor.submit(function, *arguments)

    @property
    def lost(self) -> bool:
        """Whether they can no longer be reached."""
        return False

    def place(self, value: Any) -> Any:
        """An argument for `submit` that stands for `value`, and is cheap to pass many times."""
        return value

    def map(self, function: Callable[[Any], T], items: Iterable[Any]) -> Generator[Future[T], None, None]:
        """A future for each item, in order. Few run ahead of the reader, so memory stays flat."""
        placed, ahead = self.place(function), collections.deque[Future[T]]()
        try:
            for item in items:
                ahead.append(self.submit(operator.call, placed, self.place(item)))
                if len(ahead) > 4 * self.capacity:
                    yield ahead.popleft()
            while ahead:
                yield ahead.popleft()
        finally:
            for future in ahead:
                future.cancel()


class Cluster(Workers):
    """The workers of a Dask scheduler, which gives a dead worker's tasks to another."""

    remote = True
    slice = 1.0

    def __init__(self, client: Any) -> None:
        import dask

        # Workers may join at any time, so the scheduler is given more than it can start.
        super().__init__(client.get_executor(pure=False), capacity=256, owner=client)
        self.client = client
        limit = {"distributed.admin.large-graph-warning-threshold": "2 GB"}
        self.unwarned = _Shared(lambda: dask.config.set(limit))

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return super().submit(_on_one_blas_thread, function, *arguments)

    @property
    def lost(self) -> bool:
        return self.client.status != "running"

    def place(self, value: Any) -> Any:
        """As a task's result, which unlike scattered data is made again when its worker dies."""
        import cloudpickle

        with self.unwarned:
            return self.client.submit(pickle.loads, cloudpickle.dumps(value), pure=False)


def _on_one_blas_thread(function: Callable[..., T], *arguments: Any) -> T:
    with one_blas_thread:
        return function(*arguments)


def cores() -> int:
    """Those that this process may use: under SLURM or taskset, fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def hire(workers: int | Workers | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """That many threads (by default, one for each core), or the cluster at `scheduler`.

    `Workers` that are hired already are shared, and dismissed when their last user is done.
    """
    if not isinstance(workers, Workers):
        workers = _threads(workers) if scheduler is None else Cluster(_connect(scheduler))
    with one_blas_thread, workers.lease:
        yield workers


def _threads(count: int | None) -> Workers:
    count = cores() if count is None else count
    if not 1 <= count <= 1024:
        raise SedlabError(f"workers must be from 1 to 1024, not {count}")
    threads = ThreadPoolExecutor(count, "sedlab-worker")
    return Workers(threads, capacity=count + 1, owner=threads)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise SedlabError('a scheduler needs Dask: pip install ".[cluster]" in the checkout') from error
    try:
        return Client(scheduler, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SedlabError(f"{scheduler}: no Dask scheduler answers there ({error})") from error
