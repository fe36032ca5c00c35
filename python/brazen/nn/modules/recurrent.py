"""Recurrent layers and their cells."""

from __future__ import annotations

from typing import Any

from brazen import _core
from brazen._core import Array
from brazen.nn import init
from brazen.nn.modules.module import Module
from brazen.nn.modules.parameters import blank

_GATES = {"tanh": 1, "relu": 1, "gru": 3, "lstm": 4}


class _Recurrent(Module):
    _kind: str
    _names: tuple[str, ...] = ()  # of the parameters

    def _make_parameters(
        self, features: dict[str, int], hidden_size: int, bias: bool, device: str | None, dtype: Any
    ) -> None:
        """One set for each suffix of their names, with the features that it takes."""
        if hidden_size < 1:
            raise ValueError(
                f"{type(self).__name__}: hidden_size must be positive, got {hidden_size}"
            )
        self.hidden_size, self.bias = hidden_size, bias
        rows = _GATES[self._kind] * hidden_size
        for suffix, count in features.items():
            shapes: dict[str, tuple[int, ...]] = {
                "weight_ih": (rows, count),
                "weight_hh": (rows, hidden_size),
            }
            shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)} if bias else {}
            for name, shape in shapes.items():
                setattr(self, name + suffix, blank(shape, device, dtype))
                self._names += (name + suffix,)
        self.reset_parameters()

    def _set_nonlinearity(self, nonlinearity: str) -> None:
        if nonlinearity not in ("tanh", "relu"):
            raise ValueError(
                f"{type(self).__name__}: nonlinearity cannot be {nonlinearity!r}; "
                "use 'tanh' or 'relu'"
            )
        self.nonlinearity = self._kind = nonlinearity

    def reset_parameters(self) -> None:
        """Draw new values, uniform within one over the root of the hidden size."""
        for name in self._names:
            init.uniform_(getattr(self, name), -(self.hidden_size**-0.5), self.hidden_size**-0.5)

    def _arguments(self, x: Array, hx: Any) -> tuple[Any, ...]:
        states = (hx, None)
        if hx is not None and (self._kind == "lstm") != isinstance(hx, tuple | list):
            wanted = "a pair (hidden, cell)" if self._kind == "lstm" else "one array"
            raise TypeError(
                f"{type(self).__name__}: the state must be {wanted}, got {type(hx).__name__}"
            )
        if isinstance(hx, tuple | list):
            if len(hx) != 2 or any(each is None for each in hx):
                raise TypeError(f"{type(self).__name__}: the state must be a pair of arrays")
            states = (hx[0], hx[1])
        return self._kind, x, [getattr(self, name) for name in self._names], self.bias, *states


class _Layers(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        *,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        if num_layers < 1:
            raise ValueError(
                f"{type(self).__name__}: num_layers must be positive, got {num_layers}"
            )
        if not 0 <= dropout <= 1:
            raise ValueError(f"{type(self).__name__}: dropout must be from 0 to 1, got {dropout}")
        self.input_size, self.num_layers, self.dropout = input_size, num_layers, dropout
        self.batch_first, self.bidirectional = batch_first, bidirectional
        directions = ("", "_reverse") if bidirectional else ("",)
        features = {
            f"_l{layer}{direction}": len(directions) * hidden_size if layer else input_size
            for layer in range(num_layers)
            for direction in directions
        }
        self._make_parameters(features, hidden_size, bias, device, dtype)

    def flatten_parameters(self) -> None:
        """Nothing, since no kernel needs the weights side by side. PyTorch's models call it."""

    def forward(self, x: Array, hx: Any = None) -> tuple[Array, Any]:
        """The last layer's output at each step, and the last state of each layer and direction."""
        dropout = self.dropout if self.training else 0
        output, *states = _core._recurrent(
            *self._arguments(x, hx), self.bidirectional, self.batch_first, dropout
        )
        return output, tuple(states) if self._kind == "lstm" else states[0]


class LSTM(_Layers):
    """Layers of long short-term memory. The state is a pair (hidden, cell)."""

    _kind = "lstm"


class GRU(_Layers):
    """Layers of gated recurrent units."""

    _kind = "gru"


class RNN(_Layers):
    """Plain recurrent layers, with "tanh" or "relu"."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        *,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self._set_nonlinearity(nonlinearity)
        settings = num_layers, bias, batch_first, dropout, bidirectional
        super().__init__(input_size, hidden_size, *settings, device=device, dtype=dtype)


class _Cell(_Recurrent):
    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self.input_size = input_size
        self._make_parameters({"": input_size}, hidden_size, bias, device, dtype)

    def forward(self, x: Array, hx: Any = None) -> Any:
        """The next state."""
        states = _core._recurrent_step(*self._arguments(x, hx))
        return states if self._kind == "lstm" else states[0]


class LSTMCell(_Cell):
    """One step of an LSTM."""

    _kind = "lstm"


class GRUCell(_Cell):
    """One step of a GRU."""

    _kind = "gru"


class RNNCell(_Cell):
    """One step of an RNN."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: str | None = None,
        dtype: Any = None,
    ) -> None:
        self._set_nonlinearity(nonlinearity)
        super().__init__(input_size, hidden_size, bias, device, dtype)


__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNCell"]
