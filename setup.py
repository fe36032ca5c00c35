"""Builds the extension with CMake. Everything else about the package is in pyproject.toml."""

import os
import re
import subprocess
import sys
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).resolve().parent


class CMakeBuild(build_ext):
    def build_extension(self, ext: Extension) -> None:
        destination = Path(self.get_ext_fullpath(ext.name)).resolve().parent
        configure = [
            *("cmake", "--fresh", "-G", "Ninja", "-S", str(ROOT), "-B", self.build_temp),
            "-DBRAZEN_BUILD_TESTS=OFF",
            "-DBRAZEN_BUILD_PROGRAMS=OFF",
            f"-DBRAZEN_EXTENSION_DIR={destination}",
            f"-DPython_EXECUTABLE={sys.executable}",
        ]
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", str(len(os.sched_getaffinity(0))))
        subprocess.run(configure, check=True)
        subprocess.run(["cmake", "--build", self.build_temp, "--parallel", jobs], check=True)


def version() -> str:
    """The version in CMakeLists.txt, which C++ users see too."""
    return re.findall(r"project\(brazen VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]


setup(
    version=version(),
    ext_modules=[Extension("brazen._core", sources=[])],
    cmdclass={"build_ext": CMakeBuild},
)
