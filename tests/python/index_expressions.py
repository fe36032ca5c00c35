"""Random index expressions, and what reindex and reindex_reduce mean, one element at a time.

An expression is generated as a tree, so its reference value owes nothing to any parser.
"""

import operator
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Position = tuple[int, ...]
Formula = Callable[[Position], int]


def quotient(a: int, b: int) -> int:
    return 0 if b == 0 else abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def remainder(a: int, b: int) -> int:
    return 0 if b == 0 else a - quotient(a, b) * b


# From the loosest to the tightest.
INFIXES: list[dict[str, Callable[[int, int], Any]]] = [
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge},
    {
        "<<": lambda a, b: a << b if 0 <= b < 64 else 0,
        ">>": lambda a, b: a >> (b if 0 <= b < 64 else 63),
    },
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": quotient, "%": remainder},
]
PREFIXES: dict[str, Callable[[int], Any]] = {
    "+": operator.pos,
    "-": operator.neg,
    "~": operator.invert,
    "!": operator.not_,
}
TIGHTEST = len(INFIXES)


@dataclass
class Expression:
    text: str
    value: Formula
    level: int = TIGHTEST  # of its outermost operator; -1 for ?:

    def at_level(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"


def number(value: int) -> Expression:
    return Expression(str(value), lambda _: value)


def coordinate(axis: int) -> Expression:
    return Expression(f"i{axis}", lambda position: position[axis])


def infix(left: Expression, symbol: str, right: Expression, space: str = "") -> Expression:
    level = next(level for level, row in enumerate(INFIXES) if symbol in row)

    def value(position: Position) -> int:
        exact = int(INFIXES[level][symbol](left.value(position), right.value(position)))
        return (exact + 2**63) % 2**64 - 2**63

    text = space.join([left.at_level(level), symbol, right.at_level(level + 1)])
    return Expression(text, value, level)


def any_expression(
    chance: random.Random, depth: int, x: Position, y: Position, extra: NDArray[Any]
) -> Expression:
    """With every operator, and only the brackets that C needs. The extra has one axis."""
    if depth == 0:
        value, axis = chance.randrange(12), chance.randrange(len(y))
        spelling = chance.choice(["{}", "{}", "{:#x}", "0{:o}", "{}LL"]).format(value)
        leaves = [
            Expression(spelling, lambda _: value),
            Expression(f"yshape{axis}", lambda _: y[axis]),
            Expression(f"xshape{len(x) - 1}", lambda _: x[-1]),
            coordinate(axis),
        ]
        return chance.choices(leaves, [4, 1, 1, 6])[0]
    a, b, c = (any_expression(chance, chance.randrange(depth), x, y, extra) for _ in range(3))
    kind = chance.randrange(10)
    if kind == 0:
        symbol, apply = chance.choice(list(PREFIXES.items()))
        return Expression(symbol + a.at_level(TIGHTEST), lambda at: int(apply(a.value(at))))
    if kind == 1:
        text = f"{a.at_level(0)} ? {b.text} : {c.text}"
        return Expression(text, lambda at: (b if a.value(at) else c).value(at), -1)
    if kind == 2:
        place = infix(a, "%", number(len(extra)))
        return Expression(f"@e0({place.text})", lambda at: int(extra[place.value(at)]))
    symbol = chance.choice([symbol for row in INFIXES for symbol in row] + ["/", "%", "-"])
    return infix(a, symbol, b, chance.choice(["", " "]))


def nearly_affine(chance: random.Random, x: Position, y: Position) -> list[Expression]:
    """An index for each axis of x: sums of scaled coordinates, their quotients and remainders."""
    indexes = [number(chance.choice([0, 0, 1, 2, -1, -2, extent - 1])) for extent in x]
    for axis in range(len(y)):
        whole, divisor = coordinate(axis), number(chance.choice([2, 2, 3, 4]))
        high, low = infix(whole, "/", divisor), infix(whole, "%", divisor)
        middle = infix(high, "%", number(2))
        choices = [[whole], [], [high], [high, low], [middle, low], [whole, whole]]
        for term in chance.choices(choices, [12, 2, 2, 2, 1, 1])[0]:
            target = chance.randrange(len(x))
            scaled = infix(term, "*", number(chance.choice([1, 1, 1, 2, 2, 3, 4])))
            indexes[target] = infix(indexes[target], chance.choice("++++-"), scaled)
    if chance.randrange(6) == 0:
        indexes[0] = infix(indexes[0], chance.choice(["/", "%", ">>"]), number(2))
    return indexes


def pairs(
    x: Position, y: Position, indexes: Sequence[Formula], conditions: Sequence[Formula]
) -> list[tuple[Position, Position]]:
    """The positions in x and in y of each element that does not overflow."""
    found = [(tuple(index(at) for index in indexes), at) for at in np.ndindex(y)]
    return [
        (place, at)
        for place, at in found
        if all(0 <= index < extent for index, extent in zip(place, x, strict=True))
        and not any(condition(at) for condition in conditions)
    ]


def reindex(
    x: NDArray[Any],
    shape: Position,
    indexes: Sequence[Formula],
    overflow_value: float = 0,
    conditions: Sequence[Formula] = (),
) -> NDArray[Any]:
    y = np.full(shape, overflow_value, x.dtype)
    for place, at in pairs(x.shape, shape, indexes, conditions):
        y[at] = x[place]
    return y


def reindex_reduce(
    y: NDArray[Any],
    op: str,
    shape: Position,
    indexes: Sequence[Formula],
    conditions: Sequence[Formula] = (),
) -> NDArray[Any]:
    low, high = -np.inf, np.inf
    if y.dtype.kind != "f":
        low, high = (0, 1) if y.dtype == bool else (np.iinfo(y.dtype).min, np.iinfo(y.dtype).max)
    x = np.full(shape, {"add": 0, "multiply": 1, "maximum": low, "minimum": high}[op], y.dtype)
    for place, at in pairs(shape, y.shape, indexes, conditions):
        x[place] = getattr(np, op)(x[place], y[at])
    return x
