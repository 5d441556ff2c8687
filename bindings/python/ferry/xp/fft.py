"""The standard's extension for Fourier transforms."""

import math
from collections.abc import Sequence

from .. import _c
from .._arrays import Array, Shape, checked, shape_of
from .._types import AnyType, DType, complex_type, float64, real_type
from ._creation import Device, astype, counting, empty, zeros
from ._elementwise import conj
from ._manipulation import Axes, axes_of, moveaxis, roll

__all__ = [
    "fft", "fftfreq", "fftn", "fftshift", "hfft", "ifft", "ifftn", "ifftshift", "ihfft", "irfft", "irfftn",
    "rfft", "rfftfreq", "rfftn",
]  # fmt: skip

Lengths = Sequence[int] | None
_POWERS = {
    "backward": 0.0,
    "ortho": 0.5,
    "forward": 1.0,
}  # of the points, by which a forward transform divides
_OPPOSITE = {"backward": "forward", "forward": "backward"}
_MOST_AXES = 3  # of one call


def _fitted(x: Array, lengths: Shape, dtype: DType) -> Array:
    """With its last axes cut, or padded with zeros."""
    shape = x.shape[: x.ndim - len(lengths)] + lengths
    common = tuple(slice(min(pair)) for pair in zip(shape, x.shape, strict=True))
    if x[common].shape == shape:
        return astype(x[common], dtype, copy=False)
    out = zeros(shape, dtype, device=x.device)
    out[common] = x[common]
    return out


def _transform(x: Array, s: Lengths, axes: Lengths, norm: str, *, inverts: bool, is_real: bool) -> Array:
    if norm not in _POWERS:
        raise ValueError(f"`norm` is one of {', '.join(_POWERS)}, not {norm!r}")
    own = axes_of(range(-len(s), 0) if axes is None and s is not None else axes, checked(x).ndim)
    usual = [x.shape[axis] for axis in own]
    if inverts and is_real and own and s is None:
        usual[-1] = 2 * (usual[-1] - 1)
    lengths = tuple(
        default if given == -1 else given
        for given, default in zip(usual if s is None else shape_of(s), usual, strict=True)
    )
    if min(lengths, default=1) < 1:
        raise ValueError(f"a transform needs at least one point, not {lengths}")
    if (
        len(own) > _MOST_AXES
    ):  # a real signal's axis is the first to be transformed, and the last to come back
        parts = [
            (lengths[-_MOST_AXES:], own[-_MOST_AXES:], is_real),
            (lengths[:-_MOST_AXES], own[:-_MOST_AXES], False),
        ]
        for part_lengths, part_axes, part_is_real in reversed(parts) if inverts else parts:
            x = _transform(x, part_lengths, part_axes, norm, inverts=inverts, is_real=part_is_real)
        return x
    spectrum_type, last = complex_type(x.dtype), range(x.ndim - len(own), x.ndim)
    if not own:
        return astype(x, spectrum_type)
    signal = (lengths, real_type(spectrum_type) if is_real else spectrum_type)
    spectrum = ((*lengths[:-1], lengths[-1] // 2 + 1) if is_real else lengths, spectrum_type)
    source, (out_lengths, out_type) = (
        _fitted(moveaxis(x, own, last), *(spectrum if inverts else signal)),
        signal if inverts else spectrum,
    )
    out = empty(source.shape[: last.start] + out_lengths, dtype=out_type, device=x.device)
    (_c.inverse_fft if inverts else _c.fft)(out, source, len(own))
    if _POWERS[norm]:
        out *= math.prod(lengths) ** (_POWERS[norm] if inverts else -_POWERS[norm])
    return moveaxis(out, last, own)


def fftn(x: Array, /, s: Lengths = None, axes: Lengths = None, norm: str = "backward") -> Array:
    return _transform(x, s, axes, norm, inverts=False, is_real=False)


def ifftn(x: Array, /, s: Lengths = None, axes: Lengths = None, norm: str = "backward") -> Array:
    return _transform(x, s, axes, norm, inverts=True, is_real=False)


def rfftn(x: Array, /, s: Lengths = None, axes: Lengths = None, norm: str = "backward") -> Array:
    return _transform(x, s, axes, norm, inverts=False, is_real=True)


def irfftn(x: Array, /, s: Lengths = None, axes: Lengths = None, norm: str = "backward") -> Array:
    return _transform(x, s, axes, norm, inverts=True, is_real=True)


def fft(x: Array, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    return fftn(x, None if n is None else [n], [axis], norm)


def ifft(x: Array, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    return ifftn(x, None if n is None else [n], [axis], norm)


def rfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    return rfftn(x, None if n is None else [n], [axis], norm)


def irfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    return irfftn(x, None if n is None else [n], [axis], norm)


def hfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    return irfft(conj(x), n, axis, _OPPOSITE.get(norm, norm))


def ihfft(x: Array, /, n: int | None = None, axis: int = -1, norm: str = "backward") -> Array:
    return conj(rfft(x, n, axis, _OPPOSITE.get(norm, norm)))


def fftfreq(n: int, /, d: float = 1.0, *, dtype: AnyType | None = None, device: Device = None) -> Array:
    return astype(
        ((counting(n, float64, device) + n // 2) % n - n // 2) / (n * d), dtype or float64, copy=False
    )


def rfftfreq(n: int, /, d: float = 1.0, *, dtype: AnyType | None = None, device: Device = None) -> Array:
    return astype(counting(n // 2 + 1, float64, device) / (n * d), dtype or float64, copy=False)


def fftshift(x: Array, /, axes: Axes = None) -> Array:
    own = axes_of(axes, x.ndim)
    return roll(x, [x.shape[axis] // 2 for axis in own], own)


def ifftshift(x: Array, /, axes: Axes = None) -> Array:
    own = axes_of(axes, x.ndim)
    return roll(x, [-(x.shape[axis] // 2) for axis in own], own)
