"""Rejects an #include that points upward in core <- kernels <- jit <- ops <- python."""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The umbrella header in include/ is the public face of ops.
LAYERS = {"core": 0, "kernels": 1, "jit": 2, "ops": 3, "include": 3, "python": 4}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def included_folder(root: Path, source: Path, name: str) -> str | None:
    """The top-level folder that the compiler finds `name` in, if it is one of the project's."""
    for folder in (source.parent, root, root / "include"):
        path = (folder / name).resolve()
        if path.is_file() and path.is_relative_to(root):
            return path.relative_to(root).parts[0]
    return None


def violations(root: Path) -> Iterator[str]:
    for layer, height in LAYERS.items():
        for source in sorted((root / layer).rglob("*")):
            if source.suffix not in {".h", ".cpp", ".cu", ".cuh"}:
                continue
            for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), 1):
                match = INCLUDE.match(line)
                folder = match and included_folder(root, source, match[1])
                # Tests, examples and benchmarks are above every layer.
                if folder and LAYERS.get(folder, len(LAYERS)) > height:
                    yield f"{source.relative_to(root)}:{number}: {layer} must not include {folder}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", nargs="?", type=Path, default=Path(__file__).parent.parent)
    if found := list(violations(parser.parse_args().root.resolve())):
        sys.exit("\n".join(found))


if __name__ == "__main__":
    main()
