"""BLAS keeps to one thread during the work, and has the caller's threads again after it."""

import pytest
from method_solids import chair
from threadpoolctl import ThreadpoolController

from upright_addon import UprightError, api, blas, find_upright, plan_upright


@pytest.fixture
def threads(monkeypatch):
    """Gives the number of threads, which the caller has set to two."""
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    blas._libraries.cache_clear()
    libraries = ThreadpoolController().select(user_api="blas")
    with libraries.limit(limits=2):
        yield lambda: max(library["num_threads"] for library in libraries.info())


@pytest.mark.parametrize("call", [lambda mesh: find_upright(*mesh), lambda mesh: plan_upright([mesh])])
def test_the_limit_holds_only_during_a_call(threads, monkeypatch, call):
    analyse, during = api.analyse, []
    monkeypatch.setattr(api, "analyse", lambda *given: during.append(threads()) or analyse(*given))
    call(chair())
    assert (during, threads()) == ([1], 2)


def test_a_failure_lifts_the_limit(threads):
    with pytest.raises(UprightError):
        find_upright([[0, 0, 0]] * 3, [[0, 1, 2]])
    assert threads() == 2


def test_callers_that_overlap_may_leave_in_any_order(threads):
    first, second = blas.one_blas_thread(), blas.one_blas_thread()
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert threads() == 1
    second.__exit__(None, None, None)
    assert threads() == 2
