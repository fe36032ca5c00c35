#include "jit/code/includes.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <span>

namespace brazen::jit {
namespace {

// Lists of names. One that ends in a star stands for all that begin so.
constexpr std::string_view kInPrelude =
    "type/fp16_compute.h helper_cuda.h op.h var.h common.h executor.h utils/log.h";
constexpr std::string_view kRuntimeHeaders =
    "cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h driver_types.h "
    "vector_types.h device_functions.h device_atomic_functions.h sm_*";
constexpr std::string_view kDeviceHeaders =
    "cuda_fp16.h cuda_bf16.h mma.h cooperative_groups* cuda_pipeline.h curand_kernel.h "
    "math_constants.h cuda/* cub/block/* cub/warp/*";
constexpr std::string_view kNvccHeaders =
    "thrust/* cub/cub.cuh cub/device/* cublas* cudnn* cufft* curand.h cusolver* cusparse*";
constexpr std::string_view kHalfWords =
    "half half2 nv_bfloat16* __half* __nv_bfloat16* __float2half* __floats2half* __bfloat16* "
    "__float2bfloat16* __hadd* __hsub* __hmul* __hdiv* __hfma* __hmax* __hmin* __hneg* __habs* "
    "hexp hlog hsqrt hrsqrt wmma";

struct StandardHeader {
  std::string_view name;
  std::string_view words;
  std::string_view unqualified{};
};
constexpr std::array<StandardHeader, 10> kStandardHeaders = {{
    {"math.h",
     "abs fabs* floor* ceil* round* rint* trunc* fmod* fmin* fmax* fma fmaf sqrt* cbrt* hypot* pow "
     "powf exp expf exp2* expm1* log logf log2* log10* log1p* sin sinf sinh* cos cosf cosh* tan "
     "tanf tanh* asin* acos* atan* erf erff erfc* isnan isinf isfinite signbit copysign* lgamma* "
     "tgamma* INFINITY NAN M_PI* M_E M_LN2 M_SQRT*"},
    {"stdlib.h", "abs malloc calloc free rand exit abort"},
    {"limits.h", "INT_MAX INT_MIN UINT_MAX"},
    {"float.h", "FLT_* DBL_*"},
    {"algorithm", "std"},
    {"limits", "numeric_limits"},
    {"iostream", "cout cerr"},
    {"memory", "unique_ptr shared_ptr make_unique make_shared"},
    {"string", "string", "using std::string;"},
    {"vector", "vector", "using std::vector;"},
}};

auto entries_of(std::string_view list) {
  return std::views::split(list, ' ') |
         std::views::transform([](auto entry) { return std::string_view(entry); });
}

bool is_listed(std::string_view name, std::string_view list) {
  return std::ranges::any_of(entries_of(list), [&](std::string_view entry) {
    return entry.ends_with('*') ? name.starts_with(entry.substr(0, entry.size() - 1))
                                : name == entry;
  });
}

template <class Names>
std::string first_listed(const Names& names, std::string_view list) {
  const auto found = std::ranges::find_if(names, [&](auto& name) { return is_listed(name, list); });
  return found != names.end() ? *found : "";
}

bool is_foreign(std::string_view name, Reader reader) {
  switch (reader) {
    case Reader::launcher:
      return is_listed(name, kInPrelude) || is_listed(name, kRuntimeHeaders) ||
             is_listed(name, kDeviceHeaders);
    case Reader::nvrtc:
      return !is_listed(name, kDeviceHeaders);
    default:
      return is_listed(name, kInPrelude);
  }
}

}  // namespace

std::string included_name(const TokenRun& directive) {
  if (directive.text(1) != "include") return {};
  std::string name;
  for (int at = 2; at < directive.size(); ++at) name += directive.text(at);
  return name.size() > 2 && (name[0] == '<' || name[0] == '"') ? name.substr(1, name.size() - 2)
                                                               : "";
}

void erase_directive(Tokens& tokens, const TokenRun& directive) {
  const auto begin = tokens.begin() + (&directive[0] - tokens.data());
  const int number = begin->directive;
  for (auto token = begin; token != tokens.end() && token->directive == number; ++token)
    erase(*token);
}

bool is_toolkit_header(std::string_view name) {
  return is_listed(name, kRuntimeHeaders) || is_listed(name, kDeviceHeaders) ||
         is_listed(name, kNvccHeaders) || name == "helper_cuda.h";
}

std::string without_foreign_includes(std::string_view source, std::string_view label, Reader reader,
                                     const UserHeaders& own) {
  Tokens tokens = tokenize(source, label);
  const std::vector<TokenRun> runs = TokenRun::of(tokens);
  for (const TokenRun& run : std::span(runs).subspan(1)) {
    const std::string name = included_name(run);
    const bool is_guard = run.text(1) == "pragma" && run.text(2) == "once";
    if (is_guard || (!name.empty() && is_foreign(name, reader) && !own.has(name)))
      erase_directive(tokens, run);
  }
  return join(tokens);
}

void Mentions::add(std::string_view source) {
  Tokens tokens = tokenize(source, "");
  for (const TokenRun& run : TokenRun::of(tokens)) {
    if (std::string name = included_name(run); !name.empty()) {
      headers_.insert(std::move(name));
      continue;
    }
    for (int at = 0; at < run.size(); ++at) {
      if (run.is_word(at)) words_.emplace(run.text(at));
    }
  }
}

std::string Mentions::standard_includes() const {
  std::string text;
  for (const auto& [name, words, unqualified] : kStandardHeaders) {
    if (!first_listed(words_, words).empty())
      text += fmt::format("#include <{}>\n{}\n", name, unqualified);
  }
  return text;
}

bool Mentions::has_cuda_half(bool has_half_arrays) const {
  return !first_listed(
              headers_,
              "cuda_fp16.h cuda_bf16.h mma.h curand_kernel.h cooperative_groups* cuda/* cub/*")
              .empty() ||
         !first_listed(words_, kHalfWords).empty() ||
         (has_half_arrays && !first_listed(words_, "atomicAdd __ldg").empty());
}

bool Mentions::has_toolkit_header() const {
  return !first_listed(headers_, kDeviceHeaders).empty();
}

bool Mentions::has_own_streams() const {
  return !first_listed(words_, "cudaStreamCreate* cudaStreamPerThread").empty();
}

std::string Mentions::need_for_nvcc() const { return first_listed(headers_, kNvccHeaders); }

}  // namespace brazen::jit
