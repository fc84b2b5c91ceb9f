#include "support/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

namespace perflane {
namespace {

constexpr std::string_view utf8_mark = "\xEF\xBB\xBF";

std::optional<std::string> convert(std::string_view bytes, char const* encoding) {
  auto* const converter = ::iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return std::nullopt;
  }
  std::string input{bytes};
  std::string output(3 * input.size(), '\0');  // No input byte becomes more than three.
  char* from = input.data();
  char* to = output.data();
  auto from_left = input.size();
  auto to_left = output.size();
  ::iconv(converter, &from, &from_left, &to, &to_left);
  ::iconv_close(converter);
  if (from_left != 0) {
    return std::nullopt;
  }
  output.resize(output.size() - to_left);
  return output;
}

/// Our formats begin with an ASCII character, so its zero bytes tell the width and the byte order.
char const* wide_encoding(std::string_view bytes) {
  auto const zero = [&](std::size_t i) { return i < bytes.size() && bytes[i] == '\0'; };
  if (zero(0) && zero(1)) {
    return "UTF-32BE";
  }
  if (zero(2) && zero(3)) {
    return "UTF-32LE";
  }
  if (zero(0) || bytes.starts_with("\xFE\xFF")) {
    return "UTF-16BE";
  }
  return zero(1) || bytes.starts_with("\xFF\xFE") ? "UTF-16LE" : nullptr;
}

std::optional<std::string> decode(std::string_view bytes) {
  if (auto const* const encoding = wide_encoding(bytes)) {
    return convert(bytes, encoding);
  }
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte < 0x80; })) {
    return std::string{bytes};
  }
  auto text = convert(bytes, "UTF-8");
  return text || bytes.starts_with(utf8_mark) ? text : convert(bytes, "WINDOWS-1252");
}

}  // namespace

std::optional<std::string> to_utf8(std::string_view bytes) {
  auto text = decode(bytes);
  while (text && text->starts_with(utf8_mark)) {
    text->erase(0, utf8_mark.size());
  }
  return text;
}

}  // namespace perflane
