"""Report the compiler, instruction set, threads, libraries, GPU and kernel cache."""

import argparse
import platform
import sys

import numpy as np

from brazen import _core


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m brazen", description=__doc__)
    parser.add_argument(
        "--clear-cache", action="store_true", help="delete the compiled kernels on disk instead"
    )
    if parser.parse_args().clear_cache:
        try:
            print(f"removed {_core._clear_kernel_cache() / 2**20:.1f} MiB of compiled kernels")
        except RuntimeError as error:
            sys.exit(str(error))
        return
    version, *rest = _core._describe_system()
    python = ("Python", f"{platform.python_version()}, with NumPy {np.__version__}".encode())
    for topic, finding in (version, python, *rest):
        print(f"{topic:17}{finding.decode(errors='backslashreplace')}")


if __name__ == "__main__":
    main()
