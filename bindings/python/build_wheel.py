"""The build backend (PEP 517). It builds Ferry with its own Makefile, and packs it with the Python package.

FERRY_CONFIGURE has further flags for configure, such as --with-cuda-arch=90. FERRY_BUILD names a build
folder that is already configured, to use in place of a new one.
"""

import base64
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent
VERSION = re.findall(r"AC_INIT\(\[Ferry\], \[(.*?)\]", (SOURCE / "configure.ac").read_text())[0]
TAG = f"cp310-abi3-{re.sub('[-.]', '_', sysconfig.get_platform())}"
DESCRIPTIONS = {
    "METADATA": f"Metadata-Version: 2.1\nName: ferry\nVersion: {VERSION}\nLicense: MIT\n"
    "Requires-Python: >=3.10\n"
    "Summary: Regions, a transfer ledger and budgets for simulations on a GPU\n",
    "WHEEL": f"Wheel-Version: 1.0\nGenerator: ferry\nRoot-Is-Purelib: false\nTag: {TAG}\n",
    "entry_points.txt": "[console_scripts]\nferry = ferry.__main__:main\n"
    "[pytest11]\nferry = ferry.pytest_plugin\n",
}


def run(folder: Path, *command: object) -> None:
    subprocess.run(list(map(str, command)), cwd=folder, check=True, env={**os.environ, "MAKEFLAGS": ""})


def install_library(scratch: Path) -> Path:
    """Returns the folder that has bin, lib and include."""
    build = Path(os.environ.get("FERRY_BUILD", scratch / "build")).resolve()
    if "FERRY_BUILD" not in os.environ:
        if not (SOURCE / "configure").exists():
            run(SOURCE, "autoreconf", "--install")
        build.mkdir()
        run(build, SOURCE / "configure", "--without-mpi", *shlex.split(os.environ.get("FERRY_CONFIGURE", "")))
    run(build, "make", "--silent", f"-j{len(os.sched_getaffinity(0))}")
    run(build, "make", "--silent", "install", f"DESTDIR={scratch / 'staged'}")
    return next((scratch / "staged").glob("**/bin/ferry")).parent.parent


def assemble(package: Path, prefix: Path, config: Path) -> None:
    """A wheel cannot hold symbolic links, so the library is copied once, under its soname."""
    shutil.copytree(
        HERE / "ferry", package, ignore=shutil.ignore_patterns("__pycache__"), copy_function=shutil.copyfile
    )
    for folder in (package, package / "xp"):
        folder.chmod(0o755)
    shutil.copytree(prefix / "include", package / "include")
    generate = [sys.executable, "-B", HERE / "generate_ctypes.py", prefix / "include/ferry"]
    (package / "_c.py").write_bytes(
        subprocess.check_output(list(map(str, generate)), env={**os.environ, "PYTHONPATH": str(HERE.parent)})
    )
    library = next(prefix.glob("**/libferry.so.0"))
    for path in (prefix / "bin/ferry", library, *library.parent.glob("ferry/*.so")):
        copy = package / path.relative_to(prefix)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    flags = ["-O2", "-std=c11", "-Wall", "-shared", "-fPIC", "-fvisibility=hidden", "-include", config]
    includes = [f"-I{path}" for path in (prefix / "include", SOURCE / "lib", sysconfig.get_path("include"))]
    linking = [library, f"-Wl,-rpath,$ORIGIN/{library.parent.relative_to(prefix)}"]
    compiler = shlex.split(os.environ.get("CC", "cc"))
    run(package, *compiler, *flags, *includes, *sorted(HERE.glob("*.c")), *linking, "-o", "_ferry.abi3.so")


def pack(wheel: Path, root: Path) -> None:
    info = root / f"ferry-{VERSION}.dist-info"
    info.mkdir()
    for name, contents in {**DESCRIPTIONS, "LICENSE": (SOURCE / "LICENSE").read_text()}.items():
        (info / name).write_text(contents)
    record = f"{info.name}/RECORD,,\n"
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(path for path in root.rglob("*") if path.is_file()):
            digest = (
                base64.urlsafe_b64encode(hashlib.sha256(path.read_bytes()).digest()).rstrip(b"=").decode()
            )
            record += f"{path.relative_to(root)},sha256={digest},{path.stat().st_size}\n"
            archive.write(path, path.relative_to(root))
        archive.writestr(f"{info.name}/RECORD", record)


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    name = f"ferry-{VERSION}-{TAG}.whl"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        prefix = install_library(scratch)
        config = Path(os.environ.get("FERRY_BUILD", scratch / "build")).resolve() / "config.h"
        assemble(scratch / "root/ferry", prefix, config)
        pack(Path(wheel_directory, name), scratch / "root")
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise NotImplementedError("the source release is the tarball of `make dist`, which pip installs too")
