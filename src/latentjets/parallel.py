"""The one seam for parallel work: threads on this machine, or Dask on a cluster."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

from latentjets.errors import InputError

# Every thread holds a chunk of input, so more of them would break the bound on memory.
MOST_THREADS = 8
_AHEAD_ON_A_CLUSTER = 64


def local_threads() -> int:
    """How many threads a local run uses."""
    return min(os.process_cpu_count() or 1, MOST_THREADS)


@cache
def _pools(modules_loaded: int) -> ThreadpoolController:
    """Finding the pools takes longer than a small fit, so it is redone only after an import."""
    return ThreadpoolController()


def serial_algebra() -> AbstractContextManager[object]:
    """BLAS and OpenMP on one thread for a while: on small matrices, more only get in the way."""
    return _pools(len(sys.modules)).limit(limits=1)


@contextmanager
def connect(scheduler: str | None = None) -> Iterator[Executor]:
    """An executor on the Dask scheduler at an address, or else on this machine's cores."""
    if scheduler is None:
        with ThreadPoolExecutor(local_threads()) as threads:
            yield threads
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError('A `scheduler` needs Dask. Run: pip install ".[dask]"') from None
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {scheduler} ({error}). Check `scheduler`."
        ) from None
    with client:
        yield client.get_executor(pure=False)


def in_order[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], executor: Executor | None = None
) -> Iterator[Result]:
    """`map`, in parallel. Unlike `Executor.map`, it reads only a few items ahead."""
    waiting: deque[Future[Result]] = deque()
    with ExitStack() as stack:
        executor = executor or stack.enter_context(connect())
        local = isinstance(executor, ThreadPoolExecutor)
        ahead = 2 * local_threads() if local else _AHEAD_ON_A_CLUSTER
        try:
            for item in items:
                waiting.append(executor.submit(function, item))
                if len(waiting) > ahead:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            for future in waiting:
                future.cancel()
