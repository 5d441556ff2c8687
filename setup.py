"""Builds Ferry with its own Makefile, for setuptools to pack with the Python package.

FERRY_CONFIGURE has further flags for configure, such as --with-cuda-arch=90. FERRY_BUILD names a build
folder that is already configured, to use in place of a new one.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.bdist_wheel import bdist_wheel
from setuptools.command.build_ext import build_ext
from setuptools.command.sdist import sdist

SOURCE = Path(__file__).resolve().parent
# setuptools would build in build/, which is configure's.
SCRATCH = tempfile.TemporaryDirectory()
WORK = Path(SCRATCH.name)


def run(folder: Path, *command: object) -> None:
    subprocess.run(list(map(str, command)), cwd=folder, check=True, env={**os.environ, "MAKEFLAGS": ""})


def write_configure() -> None:
    if not (SOURCE / "configure").exists():
        run(SOURCE, "autoreconf", "--install")


def install_library(build: Path) -> Path:
    """Returns the folder that has bin, lib and include."""
    if "FERRY_BUILD" not in os.environ:
        write_configure()
        build.mkdir()
        flags = shlex.split(os.environ.get("FERRY_CONFIGURE", ""))
        run(build, SOURCE / "configure", "--without-mpi", "--disable-nvcc", *flags)
    run(build, "make", "--silent", f"-j{len(os.sched_getaffinity(0))}")
    run(build, "make", "--silent", "install", f"DESTDIR={WORK / 'staged'}")
    return next((WORK / "staged").glob("**/bin/ferry")).parent.parent


class BuildWithLibrary(build_ext):
    """Puts the library, the command, the headers and ferry._c beside the extension module."""

    def run(self) -> None:
        build = Path(os.environ.get("FERRY_BUILD", WORK / "build")).resolve()
        prefix, package = install_library(build), Path(self.get_ext_fullpath("ferry._ferry")).parent
        # A wheel cannot hold symbolic links, so each library is copied once, under its soname.
        libraries = [next(prefix.glob(f"**/{name}.so.[0-9]")) for name in ("libferry", "libferry-profile")]
        folder = libraries[0].parent
        for path in (
            prefix / "bin/ferry",
            *libraries,
            *folder.glob("ferry/*.so"),
            *prefix.glob("include/ferry/*"),
        ):
            copy = package / path.relative_to(prefix)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
        generate = [
            sys.executable,
            "-B",
            str(SOURCE / "bindings/python/generate_ctypes.py"),
            str(prefix / "include/ferry"),
        ]
        (package / "_c.py").write_bytes(
            subprocess.check_output(generate, env={**os.environ, "PYTHONPATH": str(SOURCE / "bindings")})
        )
        extension = self.extensions[0]
        extension.include_dirs += [str(prefix / "include")]
        extension.extra_compile_args += [
            "-std=c11",
            "-fvisibility=hidden",
            "-include",
            str(build / "config.h"),
        ]
        extension.extra_link_args += [
            *map(str, libraries),
            f"-Wl,-rpath,$ORIGIN/{folder.relative_to(prefix)}",
        ]
        super().run()


class WheelWithLibraries(bdist_wheel):
    """auditwheel adds the libraries that a bare system lacks, such as hwloc, and names the platform."""

    def run(self) -> None:
        destination, self.dist_dir = Path(str(self.dist_dir)).resolve(), str(WORK / "plain")
        super().run()
        run(
            WORK,
            sys.executable,
            "-m",
            "auditwheel",
            "repair",
            "-w",
            destination,
            *Path(self.dist_dir).glob("*.whl"),
        )


class SourceWithConfigure(sdist):
    def run(self) -> None:
        write_configure()
        super().run()


setup(
    version=re.findall(r"AC_INIT\(\[Ferry\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())[0],
    ext_modules=[
        Extension(
            "ferry._ferry",
            sorted(str(path.relative_to(SOURCE)) for path in SOURCE.glob("bindings/python/*.c")),
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithLibrary, "bdist_wheel": WheelWithLibraries, "sdist": SourceWithConfigure},
    options={"build": {"build_base": str(WORK / "setuptools")}, "bdist_wheel": {"py_limited_api": "cp310"}},
)
