// Binds an op by the types of its parameters, for a Python function that passes all of them.
#pragma once

#include <concepts>
#include <initializer_list>
#include <string>
#include <tuple>
#include <utility>

#include "ops/recording.h"
#include "python/bindings/functions.h"

namespace brazen::python {

// An enumeration specialises this with `kWhat`, the parameter's name, and `kNames`, in its order.
template <class Enumeration>
struct Spelling;

template <class T>
auto to_parameter(const Argument& given) {
  if constexpr (std::same_as<T, Operand>) {
    return given.operand();
  } else if constexpr (std::same_as<T, Array>) {
    return given.array();
  } else if constexpr (std::same_as<T, Shape>) {
    return given.shape();
  } else if constexpr (std::same_as<T, Scalar>) {
    return given.scalar();
  } else if constexpr (std::same_as<T, bool>) {
    return given.flag();
  } else if constexpr (std::same_as<T, double>) {
    return given.scalar().as<double>();
  } else if constexpr (std::integral<T>) {
    return Scalar(given.integer()).as<T>();
  } else if constexpr (std::is_enum_v<T>) {
    const std::string_view text = given.text("None");
    std::string known;
    for (int number = 0; const std::string_view name : Spelling<T>::kNames) {
      if (name == text) return static_cast<T>(number);
      known += fmt::format("{}'{}'", number++ == 0 ? "" : ", ", name);
    }
    fail<ValueError>("{} cannot be '{}'; use one of {}", Spelling<T>::kWhat, text, known);
  } else {
    return given.is_none() ? T() : T(to_parameter<typename T::value_type>(given));
  }
}

// The parameters from number kFirst on are arguments, and `leading` come before them.
template <std::size_t kFirst, class... Parameters>
Array call_with(Array (*op)(Parameters...), const Arguments& given, const auto&... leading) {
  using Types = std::tuple<std::remove_cvref_t<Parameters>...>;
  return [&]<std::size_t... kNumbers>(std::index_sequence<kNumbers...>) {
    return op(leading..., to_parameter<std::tuple_element_t<kFirst + kNumbers, Types>>(
                              given[kFirst + kNumbers])...);
  }(std::make_index_sequence<sizeof...(Parameters) - kFirst>());
}

template <auto kOp>
Array record_typed(const Arguments& given) {
  return call_with<0>(kOp, given);
}

struct WrappedFunction {
  WrappedFunction(std::string_view name, std::string_view signature,
                  Array (*record)(const Arguments&))
      : definition{name, signature, "For brazen.nn.", record} {}
  WrappedFunction(std::string_view name, std::string_view signature,
                  PyObject* (*respond)(const Arguments&))
      : definition{.name = name,
                   .signature = signature,
                   .documentation = "For brazen.nn.",
                   .respond = respond} {}

  Definition definition;
};

inline void define_wrapped(PyObject* module, std::initializer_list<WrappedFunction> functions) {
  for (const auto& [definition] : functions) define(module, Placement::function, definition);
}

}  // namespace brazen::python
