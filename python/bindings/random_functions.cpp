#include "ops/random.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

template <Array (*kDraw)(const Shape&, std::optional<DType>, Site)>
Array from_shape(const Arguments& given) {
  return kDraw(given[0].shape(), given[1].optional_dtype(), Site());
}

Array record_randint(const Arguments& given) {
  return randint(given[0].scalar(), given[1].scalar(), given[2].shape(),
                 given[3].optional_dtype().value_or(DType::int64), /*endpoint=*/true);
}

Array record_randperm(const Arguments& given) {
  return randperm(given[0].integer(), given[1].optional_dtype().value_or(DType::int64));
}

}  // namespace

void define_random_functions(PyObject* module) {
  const std::initializer_list<Definition> definitions = {
      {"_rand", "shape, dtype", "See rand.", from_shape<rand>},
      {"_randn", "shape, dtype", "See randn.", from_shape<randn>},
      {"_randint", "lowest, highest, shape, dtype", "See randint.", record_randint},
      {"randperm", "n, dtype=None", "0 to n - 1 in a random order.", record_randperm},
  };
  for (const Definition& definition : definitions) define(module, Placement::function, definition);
}

}  // namespace brazen::python
