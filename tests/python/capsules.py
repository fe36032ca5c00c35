"""DLPack's structs in ctypes, to look inside a capsule and to make one that no library would."""

import ctypes
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

READ_ONLY, IS_COPIED = 1, 2
_NAME = b"dltensor_versioned"
_Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_Extents = ctypes.POINTER(ctypes.c_int64)

_pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))


class Managed(ctypes.Structure):
    """DLManagedTensorVersioned, with the members of its members in line."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", _Deleter),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", _Extents),
        ("strides", _Extents),
        ("byte_offset", ctypes.c_uint64),
    )


def inside(capsule: Any) -> Managed:
    managed = Managed.from_address(_pointer_in(capsule, _NAME))
    managed.capsule = capsule
    return managed


class Producer:
    """Offers dense float32 values, or whatever the fields say, and counts its deletions."""

    def __init__(
        self, values: NDArray[Any], on_delete: Callable[[], Any] = lambda: None, **fields: int
    ) -> None:
        self.values, self.deletions, self.on_delete = values, 0, on_delete
        shape = (ctypes.c_int64 * values.ndim)(*values.shape)
        usual = {"major": 1, "device_type": 1, "code": 2, "bits": 32, "lanes": 1}
        usual |= {"data": values.ctypes.data, "ndim": values.ndim}
        self.managed = Managed(deleter=_Deleter(self._delete), shape=shape, **usual | fields)

    def _delete(self, _: int) -> None:
        self.deletions += 1
        self.on_delete()

    def __dlpack__(self, **_: Any) -> Any:
        return _new_capsule(ctypes.addressof(self.managed), _NAME, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self.managed.device_type, self.managed.device_id


class Relay:
    """Passes an array's capsules on, as another library's array would."""

    def __init__(self, array: Any) -> None:
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__


class OldRelay(Relay):
    """The same, from before version 1."""

    def __init__(self, array: Any) -> None:
        super().__init__(array)
        self.__dlpack__ = lambda stream=None: array.__dlpack__(stream=stream)
