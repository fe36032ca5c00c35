#include "python/bindings/buffer_slots.h"

#include <array>
#include <utility>

#include "core/view.h"
#include "python/bindings/array_object.h"
#include "python/bindings/sync.h"

namespace brazen::python {
namespace {

// The struct module's letters, in the order of DType. It has none for bfloat16.
constexpr std::array<const char*, kDTypes.size()> kFormats = {
    "?", "b", "h", "i", "l", "B", "H", "I", "L", "e", nullptr, "f", "d", "Zf", "Zd"};
static_assert(std::is_same_v<Py_ssize_t, std::int64_t> && sizeof(long) == 8);

struct Snapshot {
  BufferRef values;
  Shape shape;
  Shape strides;
};

[[noreturn]] void refuse(const char* reason) {
  PyErr_SetString(PyExc_BufferError, reason);
  throw PythonError();
}

// The birth of the node whose evaluation for a buffer has just been interrupted.
constinit std::optional<std::uint64_t> interrupted;

BufferRef fetch_for_buffer(const Array& array) {
  interrupted.reset();
  const std::uint64_t birth = array.node()->birth;
  try {
    return fetch_released(array);
  } catch (const PythonError&) {
    if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) interrupted = birth;
    throw;
  }
}

}  // namespace

int get_buffer(PyObject* self, Py_buffer* view, int request) {
  view->obj = nullptr;
  const auto asks_for = [&](int flags) { return (request & flags) == flags; };
  const auto body = [&] {
    const Array& array = array_of(self);
    const char* format = kFormats[std::to_underlying(array.dtype())];
    if (format == nullptr) refuse("a buffer cannot hold bfloat16; cast it, or use DLPack");
    if (asks_for(PyBUF_WRITABLE))
      refuse("an array's buffer is read-only; use numpy() for a copy, or DLPack to share it");
    const int bytes = item_size(array.dtype());
    auto snapshot = std::make_unique<Snapshot>(fetch_for_buffer(array), array.shape(),
                                               dense_strides(array.shape()));
    for (int axis = 0; axis < snapshot->shape.rank(); ++axis) snapshot->strides[axis] *= bytes;
    void* data = snapshot->values->data();
    *view = {.buf = data != nullptr ? data : snapshot.get(),
             .obj = nullptr,
             .len = snapshot->shape.element_count() * bytes,
             .itemsize = bytes,
             .readonly = 1,
             .ndim = snapshot->shape.rank(),
             .format = asks_for(PyBUF_FORMAT) ? const_cast<char*>(format) : nullptr,
             .shape = &snapshot->shape[0],
             .strides = &snapshot->strides[0],
             .suboffsets = nullptr,
             .internal = nullptr};
    if (asks_for(PyBUF_F_CONTIGUOUS) && PyBuffer_IsContiguous(view, 'F') == 0)
      refuse("an array's buffer is row-major, and a column-major one was asked for");
    if (!asks_for(PyBUF_STRIDES) || view->ndim == 0) view->strides = nullptr;
    if (!asks_for(PyBUF_ND) || view->ndim == 0) view->shape = nullptr;
    if (!asks_for(PyBUF_ND)) view->ndim = 1;
    view->internal = snapshot.release();
    view->obj = Py_NewRef(self);
    return 0;
  };
  return guarded(body, -1);
}

bool was_buffer_interrupted(PyObject* self) {
  return interrupted && std::exchange(interrupted, std::nullopt) == array_of(self).node()->birth;
}

std::optional<DType> dtype_of_format(std::string_view format) {
  for (std::size_t code = 0; code < kFormats.size(); ++code) {
    if (kFormats[code] != nullptr && format == kFormats[code]) return static_cast<DType>(code);
  }
  return std::nullopt;
}

void release_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<Snapshot*>(view->internal);
}

}  // namespace brazen::python
