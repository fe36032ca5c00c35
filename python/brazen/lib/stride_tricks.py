"""Views whose elements overlap."""

from brazen._core import sliding_window_view

__all__ = ["sliding_window_view"]
