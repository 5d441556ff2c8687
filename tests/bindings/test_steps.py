"""Tests the particle operations, solvers, kernels, graphs, mirrors, stopwatch and dumps from Python."""

import ctypes
import subprocess

import ferry
import numpy as np
import pytest
from ferry import kernels, particles, solvers, xp
from test_arrays import device  # noqa: F401

pytestmark = pytest.mark.usefixtures("device")


def test_a_population_changes_on_the_device():
    count, x = xp.asarray(5), xp.asarray([0.9, 0.1, 0.7, 0.3, 0.5, 0, 0])
    live, offsets = particles.counted(x, count), xp.zeros(3, dtype=xp.int64)
    with ferry.guard(ferry.Kind.TO_HOST | ferry.Kind.TO_DEVICE):
        particles.compact_by_mask(count, [live], [live], live < 0.8)
        particles.append(count, [live], [xp.full(2, 0.2)])
        cells = particles.counted(xp.astype(x * 2, xp.int32), count)
        particles.sort_by_key(cells, [live], key_bits=1)
        particles.cell_offsets(offsets, cells)
        sums = xp.zeros(2)
        particles.SegmentPlan(cells, 2).sum(sums, live)
    assert x[: int(count)].tolist() == [0.1, 0.3, 0.2, 0.2, 0.7, 0.5]
    assert offsets.tolist() == [0, 4, 6] and sums.tolist() == pytest.approx([0.8, 1.2])
    with pytest.raises(TypeError, match="not int"):
        particles.sort_by_key(3)


def test_random_numbers_and_morton_keys():
    x, keys = xp.empty(10_000), xp.empty(2, dtype=xp.uint32)
    particles.fill_normal(x, seed=1)
    assert float(xp.std(x)) == pytest.approx(1, abs=0.03)
    particles.fill_uniform(x, seed=1, sequence=2)
    assert float(xp.mean(x)) == pytest.approx(0.5, abs=0.01)
    particles.morton_keys(keys, [xp.asarray([0.9, 0.1]), xp.asarray([0.1, 0.9])], [0, 0], [1, 1], 1)
    assert keys.tolist() == [1, 2]


def test_a_complex_matrix_is_refused():
    class Complex:
        data = np.array([1j])

        def tocsr(self):
            return self

    with pytest.raises(TypeError, match="complex"):
        solvers.SparseMatrix(Complex())


def test_a_matrix_from_a_file_is_solved(tmp_path):
    (tmp_path / "a.mtx").write_text(
        "%%MatrixMarket matrix coordinate real general\n2 2 3\n1 1 2\n1 2 1\n2 2 4\n"
    )
    a, x = solvers.SparseMatrix(tmp_path / "a.mtx"), xp.zeros(2)
    solver = solvers.Krylov(a, method="gmres", jacobi=True)
    a.values *= 2
    solver.solve(x, xp.asarray([8.0, 16.0]))
    assert x.tolist() == pytest.approx([1, 2]) and (a @ x).tolist() == pytest.approx([8, 16])
    assert solver.result().stop is solvers.Stop.CONVERGED
    with pytest.raises(TypeError, match="no option tol"):
        solvers.Krylov(a, tol=1)
    with pytest.raises(OverflowError, match="max_iterations"):
        solvers.Krylov(a, max_iterations=2**64 + 1)


@pytest.mark.parametrize("replays", [False, True])
def test_newton_finds_bratus_solution_with_python_callbacks(replays):
    u = xp.zeros((63, 63))
    laplace = solvers.Poisson(u, spacing=1 / 63, boundary="dirichlet")

    def residual(y, x):
        laplace.apply(y, x)
        y -= 6 * xp.exp(x)

    solvers.Newton(residual, u, precondition=laplace.precondition, replay_callbacks=replays).solve(u)
    assert float(xp.max(u)) == pytest.approx(0.7971, rel=1e-3)


def test_mixed_sides_give_a_linear_profile():
    u, f = xp.zeros((10, 4)), xp.zeros((10, 4))
    poisson = solvers.Poisson(
        u, spacing=[0.1, 1], boundary=[("dirichlet", "neumann"), "periodic"], rtol=1e-12
    )
    poisson.add_boundary(f, 0, "low", xp.asarray(2.0))
    poisson.add_boundary(f, 0, "high", xp.asarray(3.0))
    poisson.solve(u, f)
    assert u[:, 1].tolist() == pytest.approx(2 + 3 * (np.arange(10) + 0.5) / 10)


def test_a_callbacks_exception_and_a_failure_to_converge_are_raised():
    x, b = xp.zeros(50), xp.arange(50.0)
    with pytest.raises(ZeroDivisionError):
        solvers.Krylov(lambda y, x: 1 / 0, x).solve(x, b)
    with pytest.raises(ferry.NotConvergedError, match="raise max_iterations"):
        solvers.Krylov(lambda y, x: y.__setitem__(..., (b + 1) * x), x, max_iterations=2).solve(x, b)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernels")
    (folder / "kernels.c").write_text("""
        #include <ferry/ferry.h>
        FERRY_KERNELS_BEGIN(from_python);
        typedef struct { double low, high; } limits;
        FERRY_KERNEL(ramp, (i, j), FERRY_OUT(double, u, 2), FERRY_VALUE(float, slope),
                     FERRY_VALUE(int, start), FERRY_VALUE(limits, within))
        {
            FERRY_AT(u, i, j) = fmin(fmax(start + slope * (double)(i + j), within.low), within.high);
        }
        FERRY_KERNELS_END(from_python);
        """)
    subprocess.run(
        ["cc", "-shared", "-fPIC", "-I", kernels.include_folder(), "kernels.c", "-lm", "-o", "k.so"],
        cwd=folder,
        check=True,
    )
    kernels.load(folder / "k.so")


def test_a_kernel_is_launched_by_name_with_its_arguments_checked(library):
    u, within = xp.zeros((4, 4)), bytes((ctypes.c_double * 2)(0, 6))
    kernels.launch("ramp", kernels.each_interior(u, 1), u, 2, -1, within)
    assert u[1:3].tolist() == [[0, 3, 5, 0], [0, 5, 6, 0]]
    kernels.launch("ramp", kernels.each_index([0, 0], [1, 2]), u, 0.5, 1, within)
    assert u[0].tolist() == [1, 1.5, 0, 0]
    for message, name, *arguments in [
        ("there are ramp", "rump", u),
        (r"takes 4 arguments \(u, slope, start, within\), not 1", "ramp", u),
        ("start is a value of type i32, but got a real number", "ramp", u, 2, 1.5, within),
        ("u is declared as f64", "ramp", xp.astype(u, xp.float32), 2, 1, within),
        ("within has 16 bytes, but got a struct of 3", "ramp", u, 2, 1, b"abc"),
    ]:
        with pytest.raises(ferry.FerryError, match=message):
            kernels.launch(name, kernels.each_element(u), *arguments)


def test_a_graph_replays_a_step_with_its_temporaries():
    x = xp.ones(3)
    with ferry.Graph() as step:
        x += 2 * x + xp.sum(x)
        with pytest.raises(ferry.FerryError):
            float(x[0])
    assert x.tolist() == [1, 1, 1]
    for _ in range(2):
        xp.full(3, 99.0)  # must not take the graph's temporaries from the pool
        step.replay()
    assert x.tolist() == [36, 36, 36]


def test_a_mirror_copies_only_what_is_stale(sim):
    mirror = ferry.Mirror(np.arange(3.0), sim)
    with ferry.count_transfers() as counter:
        for _ in range(3):
            mirror.device("read_write")[1:] *= 2
        assert mirror.host("read").tolist() == mirror.host("read").tolist() == [0, 8, 16]
    assert counter.count() == 2


def test_the_stopwatch_counts_steps_after_its_warm_up(capfd):
    watch = ferry.Stopwatch(enabled=True, warmup_steps=2)
    for _ in range(5):
        with watch.timer("push"):
            xp.zeros(10)
        watch.step()
    watch.print()
    assert watch.result("push").steps == 3 and "push" in capfd.readouterr().err


def test_dumps_compare_and_checkpoints_load(tmp_path):
    x = xp.arange(4.0) * 1j
    ferry.configure_dumps(dump=tmp_path)
    ferry.dump("x", 0, x)
    ferry.configure_dumps(compare=tmp_path, atol=0.1)
    ferry.dump("x", 0, x + 0.01)
    ferry.configure_dumps(compare=tmp_path, atol=0.1)
    with pytest.raises(ferry.MismatchError, match=r"x\[1\].im is 2, not 1"):
        ferry.dump("x", 0, 2 * x)
    ferry.configure_dumps()
    ferry.save(tmp_path / "saved.npy", x[::-1])
    assert (
        np.load(tmp_path / "saved.npy").tolist()
        == ferry.load(tmp_path / "saved.npy").tolist()
        == [3j, 2j, 1j, 0]
    )


def test_results_of_a_counted_view_follow_its_count_or_are_refused():
    values = np.arange(12.0).reshape(6, 2) ** 2
    x, live = particles.counted(xp.asarray(values), xp.asarray(3)), values[:3]
    xp.full((6, 2), 1e9)  # leaves stale values in the pool
    for code in (
        "xp.sum(x**2)",
        "xp.mean(x)",
        "xp.var(x, axis=0)",
        "xp.std(x, correction=1)",
        "xp.sum(xp.where(x > 4, x, 1.0))",
        "xp.count_nonzero(x)",
        "xp.all(x < 30)",
        "xp.sum(xp.astype(x, xp.int64) * 0.5 + xp.ones_like(x))",
        "xp.sum(x.copy()[:, 1])",
        "xp.sum(x[[-1, 0]])",
        "xp.sum(xp.arange(200.0)[xp.astype(x[:, 1], xp.int64)])",
    ):
        assert eval(code, {"xp": xp, "x": x}).tolist() == pytest.approx(eval(code, {"xp": np, "x": live}))
    for refused in (lambda: xp.concat([x, x]), lambda: xp.sum(x, axis=1), lambda: x[1:], lambda: xp.flip(x)):
        with pytest.raises((ValueError, ferry.FerryError), match="counted view"):
            refused()


def test_a_mask_is_still_one_after_a_checkpoint(tmp_path):
    x = xp.arange(10.0, 14.0)
    ferry.save(tmp_path / "mask.npy", x > 11)
    assert np.load(tmp_path / "mask.npy").dtype == bool
    assert x[ferry.load(tmp_path / "mask.npy")].tolist() == [12, 13]
    ferry.save(tmp_path / "bytes.npy", xp.zeros(0, dtype=xp.uint8))
    assert ferry.load(tmp_path / "bytes.npy").dtype == xp.uint8


def test_every_spelling_of_a_type_loads_as_in_numpy(tmp_path):
    codes = [*"?bBhHiIlLqQpPefdFD", *(np.dtype(code).str[1:] for code in "?bBhHiIqQefdFD")]
    names = [name for name, kind in np.sctypeDict.items() if np.dtype(kind).char in codes]
    path, random = tmp_path / "a.npy", np.random.default_rng(4)
    for descr in names + [order + code for order in ("", *"<>=|") for code in codes]:
        with open(path, "wb") as file:
            np.lib.format.write_array_header_1_0(
                file, {"descr": descr, "fortran_order": True, "shape": (9, 7)}
            )
            file.write(random.bytes(63 * np.dtype(descr).itemsize))
        expected, loaded = np.load(path), ferry.load(path)
        assert loaded.dtype.kind == expected.dtype.kind
        again = xp.zeros_like(loaded)
        ferry.load_into(again, path)
        for found in (loaded, again):
            np.testing.assert_array_equal(found.to_host(), expected)


def test_every_float16_loads_and_a_narrow_dump_compares(tmp_path):
    halves = np.arange(2**16, dtype="uint16").view("float16")
    np.save(tmp_path / "x.000000.npy", halves)
    np.testing.assert_array_equal(ferry.load(tmp_path / "x.000000.npy").to_host(), halves)
    np.save(tmp_path / "x.000001.npy", np.array([3, 65535], "uint16"))
    ferry.configure_dumps(compare=tmp_path)
    ferry.dump("x", 1, xp.asarray([3, 65535]))
    ferry.configure_dumps(compare=tmp_path)
    with pytest.raises(ferry.MismatchError, match="is -1, not 65535"):
        ferry.dump("x", 1, xp.asarray([3, -1], dtype=xp.int32))
    ferry.configure_dumps()


def test_a_callback_that_returns_its_result_is_refused():
    x = xp.ones(3)
    with pytest.raises(TypeError, match="must write its result into y"):
        solvers.Newton(lambda y, v: v * v - 2, x).solve(x)


def test_an_update_keeps_the_shift():
    u = xp.zeros(8)
    solver = solvers.Poisson(u, spacing=np.ones(1), shift=2, coefficient=xp.ones(8))
    solver.update()
    solver.solve(u, xp.ones(8))
    assert u.tolist() == pytest.approx([0.5] * 8)
