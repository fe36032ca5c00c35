// Short text for tables and pictures.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace brazen::jit {

// With each control character spelled out, as in \x0a.
std::string printable(std::string_view text);

// A few of a kernel's ops, leaving out those that move nothing.
std::string ops_label(std::span<const std::string> ops);
// A few "file:line" sites, printable and without folders, as in "model.py:3,4 main.py:9".
std::string lines_label(std::span<const std::string> lines);

// To three digits, in decimal units.
std::string time_label(std::chrono::duration<double, std::nano> time);
std::string bytes_label(std::int64_t bytes);
std::string bandwidth_label(double bytes_a_second);

}  // namespace brazen::jit
