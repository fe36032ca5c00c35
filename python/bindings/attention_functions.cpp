#include "ops/nn/attention.h"
#include "python/bindings/functions.h"

namespace brazen::python {
namespace {

double real_or(const Argument& given, double if_absent) {
  return given.is_absent() ? if_absent : given.scalar().real();
}

Array record_attention(const Arguments& given) {
  nn::AttentionOptions options{.dropout = real_or(given[4], 0),
                               .is_causal = given[5].flag(),
                               .groups_queries = given[7].flag()};
  if (!given[3].is_none()) options.masks.push_back(given[3].array());
  if (!given[6].is_none()) options.scale = given[6].scalar().real();
  return nn::scaled_dot_product_attention(given[0].operand(), given[1].operand(),
                                          given[2].operand(), options);
}

std::vector<Array> record_heads(const Arguments& given) {
  const nn::AttentionOptions options{.masks = to_arrays(given[3].object()),
                                     .true_hides = true,
                                     .dropout = given[4].scalar().real(),
                                     .is_causal = given[5].flag()};
  const Array query = given[0].array();
  const Array key = given[1].array();
  const Array value = given[2].array();
  if (!given[6].flag()) return {nn::scaled_dot_product_attention(query, key, value, options)};
  const auto [output, weights] = nn::attention_with_weights(query, key, value, options);
  return {output, weights};
}

}  // namespace

void define_attention_functions(PyObject* module) {
  define(module, Placement::function,
         {"_scaled_dot_product_attention",
          "query, key, value, attn_mask=None, dropout_p=0.0, is_causal=False, *, scale=None, "
          "enable_gqa=False",
          "softmax(query @ key.mT * scale + attn_mask) @ value, in memory linear in the lengths. A "
          "bool mask is true where a query may see a key.",
          record_attention});
  define(module, Placement::function,
         {.name = "_attend_by_heads",
          .signature = "query, key, value, masks, dropout, is_causal, need_weights",
          .documentation = "The middle of brazen.nn.MultiheadAttention.",
          .record_several = record_heads});
}

}  // namespace brazen::python
