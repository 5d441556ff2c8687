"""A particle-in-cell code that is written against `xp` alone, and so runs on NumPy, CuPy and Ferry."""

CELLS, DT = 32, 0.1


def start(xp, count=4096):
    place = (xp.arange(count, dtype=xp.float64) + 0.5) / count
    x = (CELLS * place + 0.3 * xp.sin(2 * xp.pi * place)) % CELLS
    return x, xp.where(xp.arange(count) % 2 == 0, 3.0, -3.0)


def step(xp, x, v, planted=False):
    """Update x and v in place, and return the field's energy."""
    left = xp.floor(x).astype(xp.int64)
    right, weight = (left + 1) % CELLS, x - left
    density = xp.zeros(CELLS)
    xp.add.at(density, left, 1 - weight)
    xp.add.at(density, right, weight)
    spectrum = xp.fft.rfft(density * (CELLS / x.size))
    spectrum[1:] /= 2j * xp.pi * xp.fft.rfftfreq(CELLS)[1:]
    spectrum[0] *= 0
    spectrum[-1] *= 0
    field = xp.fft.irfft(spectrum, CELLS)
    v += DT * (field[left] * (1 - weight) + field[right] * weight)
    x += DT * v
    x %= CELLS
    energy = xp.sum(field**2) / 2
    return float(energy) if planted else energy  # the mistake
