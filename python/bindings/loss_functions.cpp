#include <array>

#include "ops/nn/losses.h"
#include "python/bindings/typed_functions.h"

namespace brazen::python {

template <>
struct Spelling<nn::Reduction> {
  static constexpr std::string_view kWhat = "reduction";
  static constexpr std::array kNames = {"none", "mean", "sum", "batchmean"};
};

namespace {

template <auto kLoss>
Array record_class_loss(const Arguments& given) {
  return kLoss(given[0].operand(), given[1].array(),
               {.weight = given[2].optional_array(),
                .ignore_index = given[3].optional_integer(),
                .reduction = to_parameter<nn::Reduction>(given[4]),
                .label_smoothing = to_parameter<double>(given[5])});
}

}  // namespace

void define_loss_functions(PyObject* module) {
  constexpr std::string_view kClassLoss = "x, target, weight, ignore_index, reduction, smoothing";
  define_wrapped(
      module,
      {
          {"_cross_entropy", kClassLoss, record_class_loss<nn::cross_entropy>},
          {"_nll_loss", kClassLoss, record_class_loss<nn::nll_loss>},
          {"_mse_loss", "x, target, reduction", record_typed<nn::mse_loss>},
          {"_l1_loss", "x, target, reduction", record_typed<nn::l1_loss>},
          {"_smooth_l1_loss", "x, target, reduction, beta", record_typed<nn::smooth_l1_loss>},
          {"_huber_loss", "x, target, reduction, delta", record_typed<nn::huber_loss>},
          {"_binary_cross_entropy", "x, target, weight, reduction",
           record_typed<nn::binary_cross_entropy>},
          {"_binary_cross_entropy_with_logits", "x, target, weight, reduction, pos_weight",
           record_typed<nn::binary_cross_entropy_with_logits>},
          {"_kl_div", "x, target, reduction, log_target", record_typed<nn::kl_div>},
          {"_cosine_similarity", "x1, x2, axis, eps", record_typed<nn::cosine_similarity>},
      });
}

}  // namespace brazen::python
