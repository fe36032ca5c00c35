"""Layers that are only a function and its settings."""

from __future__ import annotations

from collections.abc import Iterator
from inspect import Parameter, Signature
from typing import Any, ClassVar, dataclass_transform

from brazen.nn.modules.module import Module


def _annotated(layer: type) -> Iterator[Parameter]:
    kind: Any = Parameter.POSITIONAL_OR_KEYWORD
    for name in layer.__annotations__:
        if name == "_":
            kind = Parameter.KEYWORD_ONLY
        elif not name.startswith("_"):
            yield Parameter(name, kind, default=getattr(layer, name, Parameter.empty))


@dataclass_transform(eq_default=False)
class Configured(Module):
    """Annotated class attributes are the constructor's parameters.

    Dataclasses would do the same, but making this many would slow `import brazen` by much.
    """

    _signature: ClassVar[Signature] = Signature()
    _fields: ClassVar[tuple[str, ...]] = ()

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if cls.__module__.startswith("brazen."):
            cls._signature = Signature([*cls._signature.parameters.values(), *_annotated(cls)])
            cls._fields = tuple(cls._signature.parameters)
        is_inherited = cls.__init__ is Configured.__init__
        cls.__signature__ = cls._signature if is_inherited else None  # type: ignore[attr-defined]

    def __init__(self, *arguments: Any, **keywords: Any) -> None:
        try:
            given = self._signature.bind(*arguments, **keywords)
        except TypeError as error:
            raise TypeError(f"{type(self).__name__}{self._signature}: {error}") from None
        given.apply_defaults()
        for name, value in given.arguments.items():
            self._keep(name, value)

    def _keep(self, name: str, value: Any) -> None:
        setattr(self, name, value)

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields}
