#include <algorithm>
#include <functional>
#include <ranges>

#include "ops/custom.h"
#include "ops/distributed.h"
#include "ops/distributed/exchange.h"
#include "ops/joining.h"
#include "ops/nodes.h"
#include "ops/operators.h"
#include "ops/promotion.h"
#include "ops/recording.h"
#include "ops/reductions.h"
#include "ops/views.h"

namespace brazen::distributed {
namespace {

Array differentiable_sum(const Array& x, Collective collective, std::int64_t argument = 0);

// Every rank has the result, so its gradient is the sum of theirs. `own_part` takes that to `x`.
Array passing_gradient(const Array& result, const Array& x,
                       std::function<std::optional<Array>(const Array&)> own_part) {
  if (!is_inexact(x.dtype())) return result;
  const auto rule = [own_part = std::move(own_part)](std::span<const Array> gradients, auto) {
    return std::vector{own_part(differentiable_sum(gradients[0], Collective::pass_back))};
  };
  return with_gradient({&result, 1}, {&x, 1}, {}, rule).front();
}

// Of an inexact dtype, and in float32 or wider.
// NOLINTNEXTLINE(misc-no-recursion): once, for the parts of a complex array.
Array differentiable_sum(const Array& x, Collective collective, std::int64_t argument) {
  if (is_complex(x.dtype())) {
    const auto part = [&](Op which) {  // NOLINT(misc-no-recursion)
      const Array own(nodes::part(x.share_node(), which));
      return differentiable_sum(own, collective, argument).share_node();
    };
    const NodeRef real = part(Op::real);
    return Array(nodes::complex(real, part(Op::imag)));
  }
  const Array wide = astype(x, widen_half(x.dtype()));
  const Array total = Exchange(agree(prepare(collective, wide, argument))).sum(wide);
  return passing_gradient(total, wide, std::identity());
}

Array rows(const Array& x, std::int64_t first, std::int64_t count) {
  return Array(nodes::slice(x.share_node(), 0, first, 1, count));
}

// With a new first axis, for the ranks.
Array stacked(const Array& x, std::span<const Call> agreed) {
  return passing_gradient(Exchange(agreed).stack(x), x, [shape = x.shape()](const Array& total) {
    return reshape(rows(total, rank(), 1), shape);
  });
}

// MPI's own min and max may lose a NaN, so all but sums of floats are worked out here.
Array reduce_stack(const Array& all, Reduction reduction) {
  switch (reduction) {
    case Reduction::sum:
      return sum(all, 0);
    case Reduction::mean:
      return mean(all, 0);
    case Reduction::prod:
      return prod(all, 0);
    case Reduction::min:
      return min(all, 0);
    case Reduction::max:
      break;
  }
  return max(all, 0);
}

Array reduce(const Array& x, Reduction reduction) {
  if (world_size() == 1) return reduce_stack(expand_dims(x, 0), reduction);
  const int number = std::to_underlying(reduction);
  if (!is_inexact(x.dtype()) || reduction > Reduction::mean)
    return reduce_stack(stacked(x, agree(prepare(Collective::all_reduce, x, number))), reduction);
  const Array total = differentiable_sum(x, Collective::all_reduce, number);
  return reduction == Reduction::mean ? total / world_size() : total;
}

}  // namespace

Array all_reduce(const Operand& x, Reduction reduction) {
  const Recording recording("all_reduce", x.site());
  const Array result = reduce(Array(x.node()), reduction);
  return recording.finish(is_inexact(x.dtype()) ? astype(result, x.dtype()) : result);
}

Array broadcast(const Operand& x, int root) {
  const Recording recording("broadcast", x.site());
  if (root < 0 || root >= world_size())
    fail<ValueError>("the root must be a rank from 0 to {}, got {}", world_size() - 1, root);
  if (world_size() == 1) return recording.finish(x.node());
  const Array own(x.node());
  const Array result =
      Exchange(agree(prepare(Collective::broadcast, own, root))).broadcast(own, root);
  return recording.finish(passing_gradient(result, own, [root](const Array& total) {
    return rank() == root ? std::optional(total) : std::nullopt;
  }));
}

Array all_gather(const Operand& x) {
  const Recording recording("all_gather", x.site());
  const Array own(x.ndim() == 0 ? nodes::flatten(x.node()) : x.node());
  if (world_size() == 1) return recording.finish(own);
  Call call = prepare(Collective::all_gather, own);
  call.count = own.shape()[0];
  call.shape = Shape(std::span(own.shape().begin() + 1, own.shape().end()));
  const std::vector<Call> calls = agree(call);

  const std::int64_t longest = std::ranges::max(calls, {}, &Call::count).count;
  std::vector<Padding> widths(own.ndim());
  widths[0].after = longest - call.count;
  const Array all = stacked(pad(own, widths), calls);
  Shape flat = own.shape();
  flat[0] = longest * world_size();
  const Array padded = reshape(all, flat);
  std::vector<Array> parts;
  for (const auto [number, other] : std::views::enumerate(calls))
    parts.push_back(rows(padded, number * longest, other.count));
  return recording.finish(concat(parts));
}

void barrier() {
  const Recording recording("barrier", Site());
  if (world_size() > 1) agree({Collective::barrier});
}

}  // namespace brazen::distributed
