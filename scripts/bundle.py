"""Gathers what the build and the tests need on a machine with no network. All of it is source."""

import re
import shutil
import subprocess
from pathlib import Path

import provision
from provision import PYTHON, ROOT

BUNDLE = ROOT / "build/gpu-bundle"
PYTHON_PACKAGES = ("pybind11", "xdist", "execnet")
FMT_PROJECT = """add_library(fmt-header-only INTERFACE)
add_library(fmt::fmt-header-only ALIAS fmt-header-only)
target_include_directories(fmt-header-only SYSTEM INTERFACE include)
target_compile_definitions(fmt-header-only INTERFACE FMT_HEADER_ONLY)
"""

# These make the build take its libraries from the bundle, and never fetch.
CMAKE_OPTIONS = (
    "-DFETCHCONTENT_FULLY_DISCONNECTED=ON",
    f"-DFETCHCONTENT_SOURCE_DIR_FMT={BUNDLE / 'fmt'}",
    f"-DFETCHCONTENT_SOURCE_DIR_SPDLOG={BUNDLE / 'spdlog'}",
    f"-DBRAZEN_XXHASH_HEADERS={BUNDLE / 'xxhash'}",
)


def installed_header(name: str) -> Path:
    dependencies = provision.preprocess(f"#include <{name}>", "-M")
    return Path(re.findall(rf"\S+/{re.escape(name)}", dependencies)[0])


def gather() -> None:
    provision.python_packages("test")
    provision.require(provision.missing_headers(provision.LIBRARIES))
    shutil.rmtree(BUNDLE, ignore_errors=True)
    for library, header in (("fmt", "fmt/format.h"), ("spdlog", "spdlog/version.h")):
        shutil.copytree(installed_header(header).parent, BUNDLE / library / "include" / library)
    (BUNDLE / "fmt/CMakeLists.txt").write_text(FMT_PROJECT)
    (BUNDLE / "xxhash").mkdir()
    shutil.copy(installed_header("xxhash.h"), BUNDLE / "xxhash")
    for package in PYTHON_PACKAGES:
        probe = f"import {package}; print({package}.__path__[0])"
        folder = subprocess.check_output([PYTHON, "-c", probe], text=True).strip()
        shutil.copytree(
            folder, BUNDLE / "python" / package, ignore=shutil.ignore_patterns("__pycache__")
        )
    size = sum(path.stat().st_size for path in BUNDLE.rglob("*"))
    print(f"{BUNDLE} holds {size / 1e6:.1f} MB. Copy it with the source tree.")
