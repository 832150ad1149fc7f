"""Where work is done: threads here, or a Dask cluster. Both are a `concurrent.futures.Executor`."""

import collections
import contextlib
import functools
import importlib
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from typing import Any, TypeVar

import threadpoolctl

from sedlab.errors import SedlabError

T = TypeVar("T")
CONNECTING = 10.0  # seconds to wait for a scheduler


class Workers:
    """Threads of this process. The kernels that matter release the GIL."""

    remote = False  # whether a worker changes a copy of what it is given
    slice = 0.1  # seconds for which an engine steps before it reports

    def __init__(self, executor: Executor, capacity: int) -> None:
        self.executor = executor
        self.capacity = capacity  # tasks to keep in flight, so that no worker waits

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return self.executor.submit(function, *arguments)

    def place(self, value: Any) -> Any:
        """An argument for `submit` that stands for `value`, and is cheap to pass many times."""
        return value

    def map(self, function: Callable[[Any], T], items: Iterable[Any]) -> Generator[Future[T], None, None]:
        """A future for each item, in order. Few run ahead of the reader, so memory stays flat."""
        placed, ahead = self.place(function), collections.deque[Future[T]]()
        try:
            for item in items:
                ahead.append(self.submit(_apply, placed, _Opaque(item)))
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
        super().__init__(client.get_executor(pure=False), capacity=256)  # workers may join at any time
        self.client = client

    def submit(self, function: Callable[..., T], *arguments: Any) -> Future[T]:
        return super().submit(_on_one_blas_thread, function, *arguments)

    def place(self, value: Any) -> Any:
        # Unlike scattered data, a task's result is made again when its worker dies.
        return self.client.submit(_Opaque.open, _Opaque(value), pure=False)


class _Opaque:
    """Keeps Dask from looking inside a value, and from rebuilding its containers."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _apply(function: Callable[[Any], T], item: _Opaque) -> T:
    return function(item.open())


def _on_one_blas_thread(function: Callable[..., T], *arguments: Any) -> T:
    with one_blas_thread:
        return function(*arguments)


class _OneBlasThread:
    """While any thread is inside, BLAS sums in one order, whatever the machine's number of cores."""

    def __init__(self) -> None:
        self.guard, self.inside = threading.Lock(), 0

    @functools.cached_property
    def libraries(self) -> threadpoolctl.ThreadpoolController:
        importlib.import_module("scipy.linalg")  # brings a second BLAS, and only loaded ones are found
        return threadpoolctl.ThreadpoolController()

    def __enter__(self) -> None:
        with self.guard:
            if not self.inside:
                self.limit = self.libraries.limit(limits=1, user_api="blas")
            self.inside += 1

    def __exit__(self, *_: object) -> None:
        with self.guard:
            self.inside -= 1
            if not self.inside:
                self.limit.restore_original_limits()


one_blas_thread = _OneBlasThread()


def cores() -> int:
    """Those that this process may use: under SLURM or taskset, fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextlib.contextmanager
def hire(workers: int | Workers | None = None, scheduler: str | None = None) -> Iterator[Workers]:
    """That many threads (by default, one for each core), or the cluster at `scheduler`.

    `Workers` that are hired already are passed through, so that many runs can share them.
    """
    with one_blas_thread:
        if isinstance(workers, Workers):
            yield workers
        elif scheduler is not None:
            with _connect(scheduler) as client:
                yield Cluster(client)
        else:
            count = cores() if workers is None else workers
            if not 1 <= count <= 1024:
                raise SedlabError(f"workers must be from 1 to 1024, not {count}")
            threads = ThreadPoolExecutor(count, "sedlab-worker")
            try:
                yield Workers(threads, capacity=count + 1)
            finally:
                threads.shutdown(cancel_futures=True)


def _connect(scheduler: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise SedlabError('a scheduler needs Dask: pip install ".[cluster]" in the checkout') from error
    try:
        return Client(scheduler, timeout=CONNECTING, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SedlabError(f"{scheduler}: no Dask scheduler answers there ({error})") from error
