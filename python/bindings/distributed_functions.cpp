// brazen's Python source gives these their public form, and has the calls of MPI.

#include <pybind11/pybind11.h>

#include "kernels/cpu/core_share.h"
#include "ops/distributed.h"
#include "python/bindings/functions.h"

namespace py = pybind11;

namespace brazen::python {
namespace {

// Collectives are called as ops are, with the interpreter's lock, which mpi4py lets go to wait.
class PythonTransport : public distributed::Transport {
 public:
  explicit PythonTransport(py::object methods) : methods_(std::move(methods)) {}

  void all_gather(std::span<const std::byte> own, std::span<std::byte> result) override {
    methods_.attr("all_gather")(view(own), view(result));
  }
  void sum(std::span<const std::byte> own, std::span<std::byte> result, DType dtype) override {
    methods_.attr("sum")(view(own), view(result), dtype == DType::float64 ? "d" : "f");
  }
  void broadcast(std::span<std::byte> values, int root) override {
    methods_.attr("broadcast")(view(values), root);
  }

 private:
  template <class Byte>
  static py::memoryview view(std::span<Byte> bytes) {
    return py::memoryview::from_memory(bytes.data(), std::ssize(bytes));
  }

  py::object methods_;
};

template <class Collective>
py::object run(py::handle x, const Collective& collective) {
  const SiteScope scope(caller_site());
  return py::reinterpret_steal<py::object>(wrap(collective(to_operand(x.ptr()))));
}

}  // namespace

void define_distributed_functions(PyObject* module) {
  using namespace distributed;
  py::reinterpret_borrow<py::module_>(module)
      .def("_join",
           [](int own_rank, int size, py::object methods, int on_same_cores, int on_machine) {
             cpu::neighbours = {on_same_cores, on_machine};
             join(own_rank, size, std::make_unique<PythonTransport>(std::move(methods)));
           })
      .def("_leave", leave)
      .def("_rank", rank)
      .def("_world_size", world_size)
      .def("_batch_share",
           [] { return py::make_tuple(batch_share().local_count, batch_share().global_count); })
      .def("_set_batch_share",
           [](std::int64_t local, std::int64_t global) { set_batch_share({local, global}); })
      .def("_all_reduce",
           [](py::handle x, std::uint8_t reduction) {
             return run(x,
                        [&](const Operand& own) { return all_reduce(own, Reduction{reduction}); });
           })
      .def("_broadcast_from",
           [](py::handle x, int root) {
             return run(x, [&](const Operand& own) { return distributed::broadcast(own, root); });
           })
      .def("_all_gather", [](py::handle x) { return run(x, all_gather); })
      .def("_barrier", barrier);
}

}  // namespace brazen::python
