"""A program is Python text, so the program that a failure prints is the one that ran."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Statement:
    name: str
    expression: str
    shape: tuple[int, ...]
    dtype: str
    is_synced_early: bool = False
    keeps_name: bool = False

    @property
    def is_input(self) -> bool:
        return self.expression.startswith("sample(")

    @property
    def operands(self) -> list[str]:
        return re.findall(r"\bv\d+\b", self.expression)

    @property
    def line(self) -> str:
        return f"{self.name} = {self.expression}  # {self.dtype}{list(self.shape)}"


@dataclass(frozen=True)
class Program:
    statements: tuple[Statement, ...]
    syncs: tuple[tuple[str, ...], ...]  # made in turn, once everything is recorded
    runs_until_hot: bool = False

    @property
    def outputs(self) -> list[str]:
        return [name for names in self.syncs for name in names]

    def inputs_source(self) -> str:
        return "".join(f"{each.line}\n" for each in self.statements if each.is_input)

    def body_source(self) -> str:
        """Leaves the outputs stored. It can run many times on one set of inputs."""
        lines, dropped = [], []
        for each in self.statements:
            if each.is_input:
                continue
            lines.append(each.line)
            if each.is_synced_early:
                lines.append(f"sync({each.name})")
            if not each.keeps_name and each.name not in self.outputs:
                dropped.append(each.name)
        if dropped:
            lines.append(f"del {', '.join(dropped)}")
        lines += [f"sync({', '.join(names)})" for names in self.syncs]
        return "".join(f"{line}\n" for line in lines)

    def without_dead_code(self) -> Program:
        live = set(self.outputs)
        for each in reversed(self.statements):
            if each.name in live or each.is_synced_early:
                live |= {each.name, *each.operands}
        return replace(self, statements=tuple(s for s in self.statements if s.name in live))


def source_of(programs: list[Program]) -> str:
    """A script that runs the programs in turn."""
    text = "import brazen as bz\nfrom brazen import sync\nfrom random_programs.data import sample\n"
    for program in programs:
        body = program.body_source()
        if program.runs_until_hot:
            indented = "".join(f"    {line}\n" for line in body.splitlines())
            body = f"for _ in range(5000):\n{indented}"
        text += f"\n{program.inputs_source()}{body}"
    return text
