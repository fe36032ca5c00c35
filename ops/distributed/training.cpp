#include "ops/distributed/training.h"

#include <algorithm>
#include <cstring>
#include <ranges>

#include "ops/creation.h"
#include "ops/distributed/exchange.h"
#include "ops/gradients.h"
#include "ops/host.h"
#include "ops/joining.h"
#include "ops/nodes.h"
#include "ops/promotion.h"
#include "ops/recording.h"

namespace brazen::distributed {
namespace {

bool has_same_bits(const Array& first, const Array& second) {
  const BufferRef one = host_values(first);
  return one->bytes() == 0 ||
         std::memcmp(one->data(), host_values(second)->data(), one->bytes()) == 0;
}

// Which of these is set on any rank.
std::vector<std::uint8_t> any_over_ranks(std::vector<std::uint8_t> own) {
  const std::vector<std::uint8_t> all = gather_on_host<std::uint8_t>(own);
  for (std::size_t at = 0; at < all.size(); ++at) own[at % own.size()] |= all[at];
  return own;
}

}  // namespace

void start_from_first_rank(std::span<const Array> parameters) {
  for (const Array& parameter : parameters) {
    const Array first =
        Exchange(agree(prepare(Collective::parameters, parameter))).broadcast(parameter, 0);
    // Without need, a write would cut the parameter off from a loss that is already recorded.
    if (!has_same_bits(parameter, first)) update(parameter, first);
  }
}

SummedGradients sum_gradients(std::span<const Array> parameters,
                              std::span<std::optional<Array>> gradients, bool was_scaled) {
  Call call{.collective = Collective::gradients,
            .dtype = DType::float32,
            .is_idle = batch_share().local_count == 0,
            .shape = {std::ssize(parameters)}};
  std::vector<std::uint8_t> marks;
  for (const auto& [parameter, gradient] : std::views::zip(parameters, gradients)) {
    if (parameter.dtype() == DType::float64) call.dtype = DType::float64;
    call.is_on_gpu |= parameter.device().is_cuda();
    call.argument += parameter.size();
    marks.push_back(gradient ? 1 : 0);
  }
  marks.push_back(was_scaled ? 1 : 0);
  const Exchange exchange(agree(call));
  marks = any_over_ranks(std::move(marks));

  std::vector<Array> pieces;
  for (const auto& [parameter, gradient, is_reached] :
       std::views::zip(parameters, gradients, marks)) {
    if (is_reached == 0) continue;
    const Array own = gradient ? *std::exchange(gradient, std::nullopt) : zeros_like(parameter);
    pieces.emplace_back(nodes::flatten(nodes::convert(own, call.dtype)));
  }
  if (pieces.empty()) return {zeros({0}), false};
  const Array bucket = concat(std::exchange(pieces, {}));
  const NodeRef total = exchange.sum(bucket).share_node();
  std::int64_t start = 0;
  for (const auto& [parameter, gradient, is_reached] :
       std::views::zip(parameters, gradients, marks)) {
    if (is_reached == 0) continue;
    NodeRef own = nodes::slice(total, 0, start, 1, parameter.size());
    own = nodes::reshape(std::move(own), parameter.shape());
    gradient = Array(nodes::cast(std::move(own), widen_half(parameter.dtype())));
    start += parameter.size();
  }
  return {Array(total), marks.back() != 0};
}

void check_same_rate(double rate) {
  const std::vector<double> rates = gather_on_host<double>({&rate, 1});
  for (const auto [number, other] : std::views::enumerate(rates)) {
    if (other == rates[0]) continue;
    fail<Error>(
        "the learning rates add up to {} on rank 0, but to {} on rank {}, so their models would "
        "drift apart; all_reduce a loss before it decides a rate",
        rates[0], other, number);
  }
}

std::int64_t count_over_batch(std::int64_t own_count, std::int64_t channels) {
  const std::vector<Call> calls =
      agree({.collective = Collective::batch_norm, .count = own_count, .argument = channels});
  return std::ranges::fold_left(calls | std::views::transform(&Call::count), std::int64_t{0},
                                std::plus());
}

}  // namespace brazen::distributed
