// Why the fuser stores a value, as explain() gives it.
#pragma once

#include <string_view>

namespace brazen::jit {

constexpr std::string_view kUnfused = "no_fuse was set when it was recorded";
constexpr std::string_view kConcat = "its pieces are too many or too costly to select among";
constexpr std::string_view kChecked = "indices are checked whole";
constexpr std::string_view kIndexed = "take reads it at positions that depend on data";
constexpr std::string_view kFactor = "a product reads it";
constexpr std::string_view kFull = "the kernel that reads it is full";
constexpr std::string_view kTangled = "its readers' index arithmetic is too deep";
constexpr std::string_view kShared = "it is read at several places and costs more than a store";
constexpr std::string_view kTraffic = "several kernels would each read all that it is made from";
constexpr std::string_view kSibling = "it is computed beside an output that reads the same rows";
constexpr std::string_view kBroadcast = "a broadcast would compute it again for every copy";
constexpr std::string_view kOverlap = "overlapping windows would compute it again for each one";
constexpr std::string_view kSeam = "a reduction would compute an address for each of its elements";
constexpr std::string_view kBorder = "windows stride across its border";

}  // namespace brazen::jit
