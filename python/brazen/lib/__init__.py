"""What NumPy keeps under numpy.lib, in the same places."""

from brazen.lib import stride_tricks

__all__ = ["stride_tricks"]
