"""Tests that decorators, and the functions that they decorate, can be copied and sent to other processes."""

import copy
import pickle
import subprocess
import sys

import cloudpickle
import ferry
import pytest

DECORATORS = {
    "region": lambda: ferry.region("f"),
    "tagged region": lambda: ferry.region("f", tag="app.work"),
    "nvtx_range": lambda: ferry.nvtx_range("f"),
    "timed_region": lambda: ferry.timed_region("f"),
    "timed_region on a context": lambda: ferry.timed_region("f", ferry.Context("sim")),
    "guard": lambda: ferry.guard(ferry.Kind.WAIT),
    "count_transfers": lambda: ferry.count_transfers(exempt=ferry.Reason.MPI),
}
COPIERS = {
    "copy": copy.copy,
    "deepcopy": copy.deepcopy,
    "pickle": lambda value: pickle.loads(pickle.dumps(value)),
    "cloudpickle": lambda value: pickle.loads(cloudpickle.dumps(value)),
}


@ferry.region("by name")
@ferry.timed_region("by name")
def importable(x):
    return x + 1


@pytest.mark.parametrize("copier", COPIERS.values(), ids=COPIERS)
@pytest.mark.parametrize("make", DECORATORS.values(), ids=DECORATORS)
def test_a_copy_of_a_decorator_works_even_if_it_was_open(make, copier):
    decorator = make()
    with decorator:
        copied = copier(decorator)
    assert type(copied) is type(decorator) and copied(abs)(-1) == 1
    assert copier(importable)(1) == 2


def test_functions_sent_by_value_keep_their_decorators_in_another_process():
    def function(x):
        return x + 1

    def generator(x):
        yield x + 1

    async def coroutine(x):
        return x + 1

    sent = [[make()(each) for each in (function, generator, coroutine)] for make in DECORATORS.values()]
    worker = """if True:
        import asyncio, ferry, pickle, sys
        ferry.region("takes the first handle")
        ferry.enable_tags("app.work")
        sent, timer, guard = pickle.load(sys.stdin.buffer)
        for function, generator, coroutine in sent:
            assert function(1) == next(generator(1)) == asyncio.run(coroutine(1)) == 2
        timer(abs)(1)
        assert timer.synced and " f " in ferry.profile_report()
        guard(ferry.Context("sim").sync)()
    """
    message = cloudpickle.dumps((sent, DECORATORS["timed_region on a context"](), DECORATORS["guard"]()))
    errors = subprocess.run([sys.executable, "-c", worker], input=message, capture_output=True).stderr
    assert b"ForbiddenError" in errors
