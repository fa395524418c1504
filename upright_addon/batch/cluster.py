"""The same workers, each kept by a thread of a Dask worker on some machine."""

from __future__ import annotations

import contextlib
import threading
import uuid
from concurrent.futures import Future

from .options import Json, UsageError
from .workers import Worker, WorkerError

_workers: dict[tuple[str, int], Worker] = {}  # on a Dask worker: by run and thread


class ClusterPool:
    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError:
            raise UsageError(
                "--scheduler needs Dask: install the Python package with its [cluster] extra"
            ) from None
        try:
            self._client = Client(address, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UsageError(f"no Dask scheduler answers at {address}: {error}") from None
        self._run = uuid.uuid4().hex
        self._submitted = 0
        self.size = 1

    def submit(self, request: Json) -> Future[Json]:
        from distributed import Future as RemoteFuture
        from distributed import KilledWorker

        answer: Future[Json] = Future()

        def settle(remote: RemoteFuture) -> None:
            try:
                answer.set_result(remote.result())
            except KilledWorker:
                answer.set_result({"error": "every Dask worker that took this file died"})
            except BaseException as error:  # cancellation too, which is how a lost scheduler shows
                answer.set_exception(WorkerError(f"the cluster failed: {error!r}"))
            remote.release()

        try:
            if self._submitted % (4 * self.size) == 0:  # workers come and go
                self.size = max(sum(self._client.nthreads().values()), 1)
            self._submitted += 1
            self._client.submit(_ask, self._run, request, pure=False).add_done_callback(settle)
        except (OSError, RuntimeError) as error:
            raise WorkerError(f"the cluster failed: {error!r}") from None
        return answer

    def close(self) -> None:
        with contextlib.suppress(Exception):  # nothing is left to tidy on a cluster that is gone
            self._client.run(_close, self._run, on_error="ignore")
        self._client.close()


def _ask(run: str, request: Json) -> Json:
    return _workers.setdefault((run, threading.get_ident()), Worker()).ask(request)


def _close(run: str) -> None:
    for key in [key for key in list(_workers) if key[0] == run]:
        _workers.pop(key).close()
