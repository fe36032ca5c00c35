#include "ops/syntax/types.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <ranges>
#include <string>
#include <utility>

namespace brazen::syntax {
namespace {

// The first spelling of each dtype needs no header.
constexpr std::array<std::pair<std::string_view, DType>, 11> kTypes = {{
    {"bool", DType::boolean},
    {"signed char,int8_t", DType::int8},
    {"short,short int,signed short,int16_t", DType::int16},
    {"int,signed,signed int,int32_t", DType::int32},
    {"long,long int,long long,long long int,int64_t", DType::int64},
    {"unsigned char,uint8_t", DType::uint8},
    {"unsigned short,unsigned short int,uint16_t", DType::uint16},
    {"unsigned,unsigned int,uint32_t", DType::uint32},
    {"unsigned long,unsigned long long,uint64_t,size_t", DType::uint64},
    {"float", DType::float32},
    {"double", DType::float64},
}};

constexpr std::string_view kKeywords =
    "alignas,alignof,and,and_eq,asm,auto,bitand,bitor,break,case,catch,class,compl,concept,const,"
    "const_cast,consteval,constexpr,constinit,continue,decltype,default,delete,do,dynamic_cast,"
    "else,enum,explicit,export,extern,false,for,friend,goto,if,inline,mutable,namespace,new,"
    "noexcept,not,not_eq,nullptr,operator,or,or_eq,private,protected,public,register,"
    "reinterpret_cast,requires,return,sizeof,static,static_assert,static_cast,struct,switch,"
    "template,this,thread_local,throw,true,try,typedef,typeid,typename,union,using,virtual,void,"
    "volatile,while,xor,xor_eq";

bool is_listed(std::string_view list, std::string_view word) {
  return std::ranges::any_of(std::views::split(list, ','),
                             [&](const auto& item) { return std::string_view(item) == word; });
}

template <class Float>
std::optional<Literal> parse_float(std::string_view digits, std::chars_format format) {
  Float value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, format);
  if (error != std::errc() || end != digits.end()) return std::nullopt;
  return Literal{value, dtype_of<Float>};
}

std::optional<Literal> parse_integer(std::string_view digits, int base) {
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value, base);
  const std::string_view suffix(end, digits.end());
  if (error != std::errc() || !(suffix.empty() || is_listed("u,l,ll,ul,lu,ull,llu", suffix))) {
    return std::nullopt;
  }
  for (const DType dtype : {DType::int32, DType::uint32, DType::int64, DType::uint64}) {
    const bool is_unsigned = info(dtype).kind == Kind::unsigned_integer;
    const bool has_sign = suffix.contains('u') ? is_unsigned : !is_unsigned || base != 10;
    const bool has_width = !suffix.contains('l') || item_size(dtype) == 8;
    if (has_sign && has_width && Scalar(value).fits(dtype)) return Literal{value, dtype};
  }
  return std::nullopt;
}

}  // namespace

bool is_keyword(std::string_view word) { return is_listed(kKeywords, word); }
bool is_type_word(std::string_view word) { return word == "char" || type_named(word); }

std::optional<DType> type_named(std::string_view words) {
  for (const auto& [spellings, dtype] : kTypes) {
    if (is_listed(spellings, words)) return dtype;
  }
  return std::nullopt;
}

std::string_view type_name(DType dtype) {
  const std::string_view spellings =
      std::ranges::find(kTypes, dtype, &std::pair<std::string_view, DType>::second)->first;
  return spellings.substr(0, spellings.find(','));
}

DType usual_type(DType first, DType second) {
  if (is_float(first) != is_float(second)) return is_float(first) ? first : second;
  first = promoted(first);
  second = promoted(second);
  if (item_size(first) != item_size(second)) {
    return item_size(first) > item_size(second) ? first : second;
  }
  return info(first).kind == Kind::unsigned_integer ? first : second;
}

std::optional<Literal> parse_literal(std::string_view text) {
  if (text == "true" || text == "false") return Literal{text == "true", DType::boolean};
  std::string lower;
  for (const char c : text) {
    if (c != '\'') lower += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  }
  std::string_view digits = lower;
  const bool is_hexadecimal = digits.starts_with("0x");
  if (is_hexadecimal) digits.remove_prefix(2);
  if (digits.find_first_of(is_hexadecimal ? "p" : ".e") != std::string_view::npos) {
    const auto format = is_hexadecimal ? std::chars_format::hex : std::chars_format::general;
    if (!digits.ends_with('f')) return parse_float<double>(digits, format);
    return parse_float<float>(digits.substr(0, digits.size() - 1), format);
  }
  if (is_hexadecimal) return parse_integer(digits, 16);
  if (digits.starts_with("0b")) return parse_integer(digits.substr(2), 2);
  return parse_integer(digits, digits.starts_with('0') ? 8 : 10);
}

}  // namespace brazen::syntax
