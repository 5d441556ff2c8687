"""Tests that a graph or a solver's callback is right or is refused, when it binds a name to a new array."""

import collections  # noqa: F401
import contextlib
import dataclasses
import functools
import sys
import textwrap
import types  # noqa: F401

import ferry
import numpy as np
import pytest
from ferry import solvers, xp
from test_arrays import device  # noqa: F401

pytestmark = pytest.mark.usefixtures("device")


@dataclasses.dataclass(slots=True)
class Slotted:
    x: object

    def step(self):
        self.x = self.x + 1


def stepper(x):
    def step():
        nonlocal x
        x = x + 1

    return step


def states(x):
    while True:
        yield
        x = x + 1


def program(before, block, in_function, repeats=False):
    """Source that records the block and replays it 3 times, or else runs it 3 times."""
    lines = ["x, v, result = xp.zeros(2), xp.ones(2), None", *before.split("\n")]
    lines += [
        "for _ in range(3):" if repeats else "with ferry.Graph() as graph:",
        textwrap.indent(block, "    "),
    ]
    lines += [] if repeats else ["for _ in range(3): graph.replay()"]
    source = "\n".join([*lines, "results.append([x.tolist(), v.tolist(), str(result)])"])
    if in_function:
        return f"def main():\n{textwrap.indent(source.replace('global', 'nonlocal'), '    ')}\nmain()"
    return source


def run(source):
    names = {name: value for name, value in globals().items() if not name.startswith("__")} | {"results": []}
    exec(source, names)
    return names["results"]


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize(
    ("before", "block", "place"),
    [
        ("", "x = x + 1", "x"),
        ("start = x", "x = xp.roll(x, 1) + v", "x"),
        ("x = xp.zeros(5)[1:3]", "y = x[::-1] + 1; x = y", "x"),
        ("", "v[...] = x + 1; x, v = v, x", "[xv]"),
        ("", "older = x; x = v * 2", "x"),
        ("", "if result: x = v\nx = x + 1", "x"),
        ("total = 0", "total = xp.sum(v) + total", "total"),
        ("t = 0", "x += float(np.cos(t)); t += 0.1", "t"),
        ("s = Slotted(0.5)", "x += s.x; s.x += 0.1", r"s\.x"),
        ("s = Slotted(0.5)", "s.x += xp.sum(v)", r"s\.x"),
        ("s = Slotted(xp.zeros(2))", "s.step()", r"s\.x"),
        ("s = types.SimpleNamespace(e=[Slotted(x)])", "s.e[0].step()", r"s\.e\[0\]\.x"),
        ("s = types.ModuleType('s'); s.x = x", "s.x = s.x + 1", r"s\.x"),
        ("class S: u = x; __module__ = 'user'", "S.u = S.u + 1", r"S\.u"),
        ("s = {'u': x}", "s['u'] = s['u'] + 1", r"s\['u'\]"),
        ("s = {'u': x}", "s = {'u': s['u'] + 1}", r"s\['u'\]"),
        ("s = (x, v)", "s = (s[0] + s[1], s[1])", r"s\[0\]"),
        ("s = [x, v]", "s[1][...] = s[0] + 1; s.reverse()", r"s\[0\]"),
        ("s = [x]", "s.append(s[-1] + 1)", r"s\[-1\]"),
        ("s = collections.deque([x, v], 2)", "s.append(s[0] + s[1])", r"s\[0\]"),
        ("start = x\ndef step(): global x; x = x + 1", "step()", "x"),
        ("start = x\ndef step(): return x + 1", "x = step()", "x"),
        ("step = functools.partial(stepper(x))", "step()", "step.*"),
        ("s = states(x); next(s)", "next(s)", r"s.*\.x"),
        ("p = solvers.Poisson(x, shift=1)", "u = xp.empty(2); p.solve(u, v); v = u", "v"),
    ],
)
def test_a_graph_refuses_state_that_is_carried_in_a_new_array(before, block, place, in_function):
    with pytest.raises(ferry.FerryError, match=f"uses `{place}` and then binds it"):
        run(program(before, block, in_function))
    assert float(xp.ones(()) + 1) == 2


@pytest.mark.parametrize("in_function", [False, True])
@pytest.mark.parametrize(
    ("before", "block"),
    [
        ("", "x += 1; result = x + 1"),
        ("result = x + 1", "x += 1; result = x + 1"),
        ("result = x", "x += 1; result = x * 2"),
        ("result = 0", "x += 1; result = sum([x, v])"),
        ("t = x + v", "t = x + v; t = t * t; x[...] = t; del t"),
        ("def f(): pass\nfor field in (x, v): field += 1", "for field in (v, x): field *= 2"),
        ("s = Slotted(0.0)", "x += xp.maximum(v, 0.0); s.x = xp.sum(x); result = s.x"),
        ("s = Slotted(x * 2)", "s.x = x * 2; x += s.x + 1"),
        ("s = (x, v)", "s[0].axpy(2, s[1]); s = (s[0], s[1])"),
        ("", "for _ in range(2): v[...] = x + 1; x, v = v, x"),
        ("c, calls = 0.5, 1", "for c in (0.5, 0.25): x += c; calls += 1"),
        ("", "x = xp.asarray(x); x += 1"),
    ],
)
def test_a_graph_keeps_its_results_and_temporaries(before, block, in_function):
    assert run(program(before, block, in_function)) == run(program(before, block, in_function, repeats=True))


def test_a_graph_sees_the_caller_of_a_context_manager():
    @contextlib.contextmanager
    def recorded():
        with ferry.Graph():
            yield

    x = xp.zeros(1)
    with pytest.raises(ferry.FerryError, match="`x`"), recorded():
        x = x + 1


def rebinds(y, x):
    y = 2 * x  # noqa: F841


def rebinds_after_writing(y, x):
    y[...] = x
    y = y * 2


def rebinds_then_adds(y, x):
    y[...] = x
    y = y + 0
    y += x


MISTAKES = [
    rebinds,
    rebinds_after_writing,
    rebinds_then_adds,
    ferry.region("decorated")(rebinds_after_writing),
    lambda y, x: rebinds_after_writing(x=x, y=y),
    lambda y, x: 2 * x,
    lambda y, x: (2 * x,),
    lambda y, x: np.ones(4),
]


def doubles(y, x):
    y = y.reshape(2, 2)
    y[...] = 2 * x.reshape(2, 2)


@pytest.mark.parametrize("callback", MISTAKES)
@pytest.mark.parametrize(
    "make",
    [
        lambda f, x: solvers.Krylov(f, x),
        lambda f, x: solvers.Krylov(doubles, x, precondition=f),
        lambda f, x: solvers.Newton(f, x),
        lambda f, x: solvers.Newton(doubles, x, jacobian=f, linearize=lambda x: None),
        lambda f, x: solvers.Newton(doubles, x, precondition=f),
    ],
)
def test_a_callback_that_loses_its_result_is_refused(make, callback):
    x, b = xp.ones(4), xp.arange(4.0)
    with pytest.raises(TypeError, match="must write its result into y"):
        make(callback, x).solve(x, b)
    make(doubles, x).solve(x, b)
    assert x.tolist() == pytest.approx([0, 0.5, 1, 1.5], abs=1e-6)


def test_a_callback_is_watched_beside_a_debugger(request):
    request.addfinalizer(functools.partial(sys.settrace, sys.gettrace()))
    sys.settrace(debugger := lambda *arguments: None)
    with pytest.raises(TypeError, match="rebinds_after_writing binds `y`"):
        solvers.Newton(rebinds_after_writing, xp.ones(2)).solve(xp.ones(2))
    assert (sys.gettrace(), sys.getprofile()) == (debugger, None)
