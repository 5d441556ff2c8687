"""The namespace of the array API standard, version 2024.12, for Ferry's arrays: `import ferry.xp as xp`.

The standard documents these functions. A device is a ferry.Context or a backend's name, and by default the
process's context on FERRY_BACKEND. docs/arrays/python.md says what is absent, and which calls download.
"""

from math import e as e
from math import inf as inf
from math import nan as nan
from math import pi as pi

from . import fft as fft
from ._creation import *  # noqa: F403
from ._elementwise import *  # noqa: F403
from ._inspection import *  # noqa: F403
from ._manipulation import *  # noqa: F403
from ._products import *  # noqa: F403
from ._reductions import *  # noqa: F403
from ._searching import *  # noqa: F403

__array_api_version__ = "2024.12"
newaxis = None
