"""Holding a module to the one of PyTorch's whose state it has loaded."""

from typing import Any

import numpy as np
import torch
from against_torch import assert_close, normal

import brazen as bz


def _converted(value: Any, convert: Any, floats: list[Any]) -> Any:
    if isinstance(value, tuple):
        return tuple(_converted(each, convert, floats) for each in value)
    if not isinstance(value, np.ndarray):
        return value
    array = convert(value)
    if value.dtype.kind == "f":
        floats.append(array.requires_grad_())
    return array


def _leaves(results: Any) -> list[Any]:
    is_nested = isinstance(results, tuple)
    return [leaf for each in results for leaf in _leaves(each)] if is_nested else [results]


def assert_same_state(ours: bz.Module, theirs: torch.nn.Module) -> None:
    own, other = ours.state_dict(), theirs.state_dict()
    assert list(own) == list(other)
    for key in own:
        assert_close(own[key], other[key], key)


def assert_module_like_torch(
    ours: bz.Module, theirs: torch.nn.Module, *inputs: Any, **keywords: Any
) -> None:
    """The results, the gradients of the inputs and parameters, and the state afterwards."""
    assert list(dict(ours.named_parameters())) == list(dict(theirs.named_parameters()))
    ours.load_state_dict(theirs.state_dict())
    sides = []
    for module, convert in ((ours, bz.asarray), (theirs, torch.tensor)):
        targets = list(module.parameters())
        options = {name: _converted(value, convert, []) for name, value in keywords.items()}
        results = _leaves(module(*_converted(inputs, convert, targets), **options))
        total = sum(
            (each * convert(normal(*each.shape, seed=100 + number))).sum()
            for number, each in enumerate(results)
            if "float" in str(each.dtype)
        )
        if module is ours:
            sides.append(results + bz.grad(total, targets))
        else:
            sides.append(
                results + list(torch.autograd.grad(total, targets, materialize_grads=True))
            )
    bz.sync(sides[0])
    for number, (own, other) in enumerate(zip(*sides, strict=True)):
        assert_close(own, other, f"result or gradient {number}")
    assert_same_state(ours, theirs)


def pair(name: str, *arguments: Any, **settings: Any) -> tuple[Any, Any]:
    """The layer of this name from each library. PyTorch's has no weight of exactly 0 or 1."""
    torch.manual_seed(0)
    theirs = getattr(torch.nn, name)(*arguments, **settings)
    with torch.no_grad():
        for parameter in theirs.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
    return getattr(bz.nn, name)(*arguments, **settings), theirs
