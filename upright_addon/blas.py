"""Keep numpy's BLAS to one thread: more gain nothing on matrices this small, and spin between the calls."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from typing import Any

# The limit is one for the whole process, so only the last caller to leave may lift it.
_lock, _limit, _callers = threading.Lock(), ExitStack(), 0


@contextmanager
def one_blas_thread() -> Iterator[None]:
    global _callers
    with _lock:
        if not _callers and (libraries := _libraries()):
            _limit.enter_context(libraries.limit(limits=1))
        _callers += 1
    try:
        yield
    finally:
        with _lock:
            _callers -= 1
            if not _callers:
                _limit.close()


@functools.cache
def _libraries() -> Any:
    """None if there is no need, as in the command line's workers, or no means, as in Blender's own Python."""
    if os.environ.get("OPENBLAS_NUM_THREADS") == "1" or not find_spec("threadpoolctl"):
        return None
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
