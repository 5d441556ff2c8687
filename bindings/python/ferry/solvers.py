"""Sparse matrices and solvers. <ferry/sparse.h>, <ferry/solver.h> and <ferry/poisson.h> document them."""

import ctypes
import enum
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from . import _c
from ._arrays import Array, Context, borrow, checked, context_of, module
from ._callback_check import checked_operator
from ._calls import Handle, made_by
from ._support import FerryError, constant
from ._types import AnyType, dtype_of

if TYPE_CHECKING:
    from typing_extensions import Unpack

Operator = Callable[[Array, Array], object]
"""operator(y, x) queues y = f(x), as in `y[...] = 2 * x`."""
Boundary = Literal["periodic", "dirichlet", "neumann"]

_OPERATOR = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_void_p)
_LINEARIZER = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)


class SparseMatrix(Handle):
    """A matrix in compressed rows. `a @ x` multiplies a vector."""

    def __init__(self, matrix: Any, device: Context | str | None = None, dtype: AnyType = "float64") -> None:
        """`matrix` is the path of a Matrix Market file, or has tocsr(), as SciPy's sparse matrices do."""
        context, kind = context_of(device), dtype_of(dtype)
        if isinstance(matrix, str | os.PathLike):
            address = made_by(_c.csr_read, context, kind.stored_as, os.fsencode(matrix))
        else:
            given, packed = matrix.tocsr(), module("numpy").ascontiguousarray
            if given.data.dtype.kind == "c":
                raise TypeError("a sparse matrix has real values, and this one is complex")
            offsets, columns, values = (
                packed(given.indptr, "int64"),
                packed(given.indices, "int64"),
                packed(given.data, kind.name),
            )
            arrays = _c.CsrArrays(
                rows=len(offsets) - 1,
                columns=given.shape[1],
                dtype=kind.stored_as,
                index_dtype=_c.I64,
                nonzeros=min(len(values), len(columns)),
                row_offsets=offsets.ctypes.data,
                column_indices=columns.ctypes.data,
                values=values.ctypes.data,
            )
            address = made_by(_c.csr_create, context, ctypes.byref(arrays))
        super().__init__(context, address, _c.csr_free)
        self.shape: tuple[int, int] = _c.csr_rows(self), _c.csr_columns(self)
        self.values: Array = borrow(context, _c.csr_values(self))

    def __matmul__(self, x: Array) -> Array:
        y: Array = self.context.empty(self.shape[0], self.values.dtype)
        _c.spmv(y, self, checked(x))
        return y


class Stop(enum.IntEnum):
    CONVERGED = _c.STOP_CONVERGED
    MAX_ITERATIONS = _c.STOP_MAX_ITERATIONS
    BREAKDOWN = _c.STOP_BREAKDOWN
    NOT_FINITE = _c.STOP_NOT_FINITE
    STAGNATED = _c.STOP_STAGNATED


@dataclass(frozen=True)
class Result:
    iterations: int
    stop: Stop
    relative_residual: float
    inner_iterations: int


class Options(TypedDict, total=False):
    """The fields of ferry_solver_options, which every solver takes as keywords."""

    method: Literal["cg", "bicgstab", "gmres"]
    max_iterations: int
    rtol: float
    atol: float
    no_rtol: bool
    check_interval: int
    fixed_count: bool
    restart: int
    jacobi: bool
    diagonal: Array
    precondition: Operator
    replay_callbacks: bool
    constant_null_space: bool


class _Callbacks:
    """Python functions that C calls. An exception in one ends the C call, and is raised from there."""

    def __init__(self, context: Context) -> None:
        self._context, self._kept, self._errors = context, list[Any](), list[BaseException]()

    def address_of(self, function: Callable[..., object] | None, prototype: Any = _OPERATOR) -> int | None:
        context, errors = self._context, self._errors
        if function and prototype is _OPERATOR:
            function = checked_operator(function)

        def call(*addresses: int) -> int:
            try:
                function(*[borrow(context, each) for each in addresses[:-1]])  # type: ignore[misc]
            except BaseException as error:
                errors.append(error)
                return int(_c.ERR_ARGUMENT)
            return 0

        self._kept.append(prototype(call))
        return ctypes.cast(self._kept[-1], ctypes.c_void_p).value if function else None

    def around(self, function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except FerryError:
            if self._errors:
                raise self._errors.pop() from None
            raise

    def options(self, given: Options) -> Any:
        if unknown := given.keys() - Options.__annotations__.keys():
            raise TypeError(
                f"a solver has no option {unknown.pop()}, only {', '.join(Options.__annotations__)}"
            )
        fields: dict[str, Any] = dict(given)
        fields["method"] = constant(given.get("method", "cg"), ("cg", "bicgstab", "gmres"))
        fields["diagonal"] = checked(given["diagonal"]).address if "diagonal" in given else None
        fields["precondition"] = self.address_of(given.get("precondition"))
        return ctypes.byref(_c.SolverOptions(**fields))


class Solver(Handle):
    """What every solver can do. Set one up once, and use it in every step."""

    def _create(self, callbacks: _Callbacks, function: Callable[..., Any], *arguments: object) -> None:
        self._callbacks = callbacks
        Handle.__init__(
            self, callbacks._context, callbacks.around(made_by, function, *arguments), _c.solver_free
        )

    def solve(self, x: Array, b: Array | None = None) -> None:
        """Replace the guess in `x` by the solution, or raise NotConvergedError."""
        if b is None and not isinstance(self, Newton):
            raise TypeError("solve(x, b) needs the right-hand side b")
        self._callbacks.around(_c.solve, checked(x), self, None if b is None else checked(b))

    def result(self) -> Result:
        """How the latest solve ended. This downloads."""
        found = _c.SolverResult()
        _c.solver_get_result(ctypes.byref(found), self)
        return Result(found.iterations, Stop(found.stop), found.relative_residual, found.inner_iterations)

    def set_tolerances(self, rtol: float, atol: float = 0) -> None:
        _c.solver_set_tolerances(self, rtol, atol)

    def recapture(self) -> None:
        self._callbacks.around(_c.solver_recapture, self)


class Krylov(Solver):
    """Solves A x = b. `a` is a SparseMatrix, or a function a(y, x) on vectors such as `like`.

    Such a function, and a `precondition`, must write into its first argument, as in `y[...] = 2 * x`.
    """

    def __init__(
        self, a: SparseMatrix | Operator, like: Array | None = None, **options: "Unpack[Options]"
    ) -> None:
        callbacks = _Callbacks(a.context if isinstance(a, SparseMatrix) else checked(like).device)
        if isinstance(a, SparseMatrix):
            self._create(callbacks, _c.solver_create, a, callbacks.options(options))
        else:
            self._create(
                callbacks,
                _c.solver_create_matrix_free,
                callbacks.address_of(a),
                like,
                callbacks.options(options),
            )


class Newton(Solver):
    """Solves F(x) = b, or F(x) = 0 without a `b`. f(y, x) must write F(x) into y: `y[...] = x * x - 2`."""

    def __init__(
        self,
        f: Operator,
        like: Array,
        *,
        max_steps: int = 0,
        linearize: Callable[[Array], object] | None = None,
        jacobian: Operator | None = None,
        **options: "Unpack[Options]",
    ) -> None:
        callbacks = _Callbacks(checked(like).device)
        own = _c.NewtonOptions(
            max_steps=max_steps,
            linearize=callbacks.address_of(linearize, _LINEARIZER),
            jacobian=callbacks.address_of(jacobian),
        )
        self._create(
            callbacks,
            _c.solver_create_newton,
            callbacks.address_of(f),
            like,
            ctypes.byref(own),
            callbacks.options(options),
        )


class Poisson(Solver):
    """Solves -div(coefficient grad u) + (shift + shifts) u = f on grids such as `like`.

    `spacing` and `boundary` are one value for all axes, or a list with one for each. An axis's boundary may
    be a pair. `algorithm` is ferry_poisson's `method`.
    """

    def __init__(
        self,
        like: Array,
        *,
        spacing: float | Sequence[float] = 1,
        boundary: Boundary | Sequence[Boundary | tuple[Boundary, Boundary]] = "periodic",
        algorithm: Literal["auto", "fft", "multigrid"] = "auto",
        shift: float = 0,
        shifts: Array | None = None,
        coefficient: Array | None = None,
        **options: "Unpack[Options]",
    ) -> None:
        ndim = checked(like).ndim
        spacings = module("numpy").atleast_1d(spacing).tolist() * (
            1 if module("numpy").ndim(spacing) else ndim
        )
        if "method" in options:
            raise TypeError('a Poisson solver takes algorithm="fft" or "multigrid", and no method')
        if 0 in spacings:
            raise ValueError("a spacing is 0")
        boundaries = [boundary] * ndim if isinstance(boundary, str) else boundary
        if not len(spacings) == len(boundaries) == ndim:
            raise ValueError(
                f"`spacing` and `boundary` need one entry for each axis, and the grid has {ndim}. "
                'Two sides of one axis are one entry: [("dirichlet", "neumann")]'
            )
        equation = _c.Poisson(
            method=constant(algorithm, ("auto", "fft", "multigrid"), "POISSON_"), shift=shift
        )
        for axis, sides in enumerate(boundaries[:3]):
            pair = (sides, sides) if isinstance(sides, str) else sides
            equation.low[axis], equation.high[axis] = (
                constant(each, ("periodic", "dirichlet", "neumann")) for each in pair
            )
            equation.spacing[axis] = spacings[axis]
        equation.shifts, equation.coefficient = (
            None if each is None else checked(each).address for each in (shifts, coefficient)
        )
        callbacks, self._shift = _Callbacks(like.device), shift
        self._create(
            callbacks, _c.solver_create_poisson, like, ctypes.byref(equation), callbacks.options(options)
        )

    def update(self, shift: float | None = None) -> None:
        """Read the arrays `coefficient` and `shifts` again, and take a new shift if one is given."""
        shift = self._shift if shift is None else shift
        _c.poisson_update(self, shift)
        self._shift = shift

    def add_boundary(self, f: Array, axis: int, side: Literal["low", "high"], values: Array) -> None:
        """Give u, or its outward derivative, these values on a wall. It adds to f: call it once on each f."""
        _c.poisson_add_boundary(
            checked(f),
            self,
            axis,
            _c.HIGH_SIDE if ("low", "high").index(side) else _c.LOW_SIDE,
            checked(values),
        )

    def apply(self, f: Array, u: Array) -> None:
        """f = -div(coefficient grad u) + (shift + shifts) u, with zeros on the boundary."""
        _c.poisson_apply(checked(f), self, checked(u))

    def precondition(self, u: Array, f: Array) -> None:
        """One multigrid cycle or one FFT solve into u, for use as another solver's `precondition`."""
        _c.poisson_precondition(checked(u), self, checked(f))
