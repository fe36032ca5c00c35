// DLPack's capsules and plain addresses, in and out. brazen/_exchange.py has the protocols.
#include <pybind11/pybind11.h>

#include <optional>
#include <string>
#include <type_traits>
#include <utility>

#include "ops/dlpack.h"
#include "ops/recording.h"
#include "ops/sharing.h"
#include "python/bindings/buffer_slots.h"
#include "python/bindings/functions.h"
#include "python/bindings/owners.h"
#include "python/bindings/plain_values.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

using dlpack::ManagedTensor;
using dlpack::ManagedTensorVersioned;

template <class Managed>
constexpr bool kHasVersion = std::is_same_v<Managed, ManagedTensorVersioned>;

// A consumer renames the capsule, and then it alone calls the deleter.
template <class Managed>
constexpr const char* kUnused = kHasVersion<Managed> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* kUsed = kHasVersion<Managed> ? "used_dltensor_versioned" : "used_dltensor";

template <class Managed>
Managed* unused_tensor(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, kUnused<Managed>) == 0) return nullptr;
  return static_cast<Managed*>(PyCapsule_GetPointer(capsule, kUnused<Managed>));
}

template <class Managed>
py::object to_capsule(Managed* managed) {
  PyObject* capsule = PyCapsule_New(managed, kUnused<Managed>, [](PyObject* self) {
    if (auto* unused = unused_tensor<Managed>(self)) unused->deleter(unused);
  });
  if (capsule == nullptr) managed->deleter(managed);
  return py::reinterpret_steal<py::object>(own(capsule).release());
}

template <class Managed>
std::optional<ForeignArray> consume(PyObject* capsule) {
  auto* managed = unused_tensor<Managed>(capsule);
  if (managed == nullptr) return std::nullopt;
  check(PyCapsule_SetName(capsule, kUsed<Managed>));
  return dlpack::unpack(managed);
}

void* to_address(std::uintptr_t number) {
  return reinterpret_cast<void*>(number);  // NOLINT(performance-no-int-to-ptr)
}

py::object take_in(ForeignArray source, bool copies) {
  const SiteScope scope(caller_site());
  source.owner = keep_owner(std::move(source.owner));
  return py::reinterpret_steal<py::object>(
      wrap(copies ? copy_in(source) : borrow(source), /*is_container=*/true));
}

py::object from_capsule(py::handle capsule, bool copies) {
  constexpr std::string_view kName = "from_dlpack";
  const CallerScope caller(kName);
  const auto* versioned = unused_tensor<ManagedTensorVersioned>(capsule.ptr());
  if (!copies && versioned != nullptr && (versioned->flags & dlpack::kIsCopied) != 0)
    fail<ExchangeError>("the other library has made a copy, but copy is False");
  std::optional<ForeignArray> source = consume<ManagedTensorVersioned>(capsule.ptr());
  if (!source) source = consume<ManagedTensor>(capsule.ptr());
  if (!source) fail<TypeError>("__dlpack__ must return a capsule that has not been used");
  return take_in(std::move(*source), copies);
}

// The strides count elements.
py::object from_address(const py::object& owner, std::uintptr_t address, py::handle dtype,
                        py::handle shape, py::handle strides, const std::string& device,
                        bool is_read_only, bool copies) {
  return take_in(
      {.data = to_address(address),
       .dtype = to_dtype(dtype.ptr()),
       .shape = to_shape(shape.ptr()),
       .strides = strides.is_none() ? std::nullopt : std::optional(to_shape(strides.ptr())),
       .device = DeviceId::parse(device),
       .is_read_only = is_read_only,
       .owner = Reference(Py_NewRef(owner.ptr()))},
      copies);
}

// A copy on the device, or with None the array's own memory.
ForeignArray give_out(py::handle object, py::handle device) {
  const Array& array = own_array("__dlpack__", object.ptr());
  const SiteScope scope(caller_site());
  if (device.is_none()) return lend(array);
  const DeviceId where = DeviceId::parse(text_of(device.ptr()));
  ForeignArray copy;
  without_interpreter_lock([&] { copy = copy_out(array, where); });
  return copy;
}

py::object export_capsule(py::handle object, py::handle device, bool has_version) {
  ForeignArray array = give_out(object, device);
  if (has_version) return to_capsule(dlpack::pack(std::move(array), !device.is_none()));
  return to_capsule(dlpack::pack_without_version(std::move(array)));
}

// It stays good for as long as the array lives.
py::tuple lend_address(py::handle object) {
  const ForeignArray array = give_out(object, py::none());
  return py::make_tuple(reinterpret_cast<std::uintptr_t>(array.data),
                        py::handle(to_tuple(array.strides.value()).get()), array.is_read_only);
}

py::object copy_shared(py::handle object) {
  const Array& array = own_array("copy", object.ptr());
  const SiteScope scope(caller_site());
  const NodeRef node = current_node(array);
  const bool is_stopped = array.node_before_stop() || array.base().node_before_stop();
  const Array copy(is_stopped ? detached(node) : nodes::identity(node));
  without_interpreter_lock([&] { sync({&copy, 1}, Wait::yes); });
  return py::reinterpret_steal<py::object>(wrap(copy));
}

}  // namespace

void define_exchange_functions(PyObject* handle) {
  define_plain_values(handle);
  auto module = py::reinterpret_borrow<py::module_>(handle);
  py::register_local_exception<ExchangeError>(
      module, "ExchangeError",
      py::make_tuple(py::handle(PyExc_BufferError), py::handle(PyExc_ValueError)))
      .doc() = "Memory cannot be exchanged with another library as was asked.";
  module.def("_from_capsule", from_capsule)
      .def("_from_address", from_address)
      .def("_to_capsule", export_capsule)
      .def("_lend_address", lend_address)
      .def("_is_shared", [](py::handle x) { return own_array("copy", x.ptr()).is_shared(); })
      .def("_was_buffer_interrupted",
           [](py::handle x) { return is_array(x.ptr()) && was_buffer_interrupted(x.ptr()); })
      .def("_copy_shared", copy_shared)
      .def("_is_stopped",
           [](py::handle x) { return bool(own_array("copy", x.ptr()).node_before_stop()); })
      .def("_from_dlpack_device",
           [](int type, int index) { return to_string(dlpack::to_device_id({type, index})); })
      .def("_to_dlpack_device",
           [](const std::string& device) {
             const auto [type, index] = dlpack::from_device_id(DeviceId::parse(device));
             return py::make_tuple(type, index);
           })
      .def("_stream",
           [](const std::string& gpu) {
             return reinterpret_cast<std::uintptr_t>(stream_of(DeviceId::parse(gpu)));
           })
      .def("_order_streams",
           [](const std::string& gpu, std::uintptr_t earlier, std::uintptr_t later) {
             order_stream(DeviceId::parse(gpu), to_address(earlier), to_address(later));
           })
      .def("_gpu_of",
           [](std::uintptr_t address) { return to_string(gpu_of(to_address(address))); });
}

}  // namespace brazen::python
