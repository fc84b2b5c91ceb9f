#include <algorithm>
#include <span>

#include <unicode/ucnv.h>
#include <unicode/ucsdet.h>
#include <unicode/unistr.h>

#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::string_view windows_1252 = "windows-1252";

/// The best of ICU's matches among the encodings that we accept; empty if it has none.
std::string_view detected_encoding(std::string_view bytes) {
  // Without the line end, ICU would take a last accented letter for the start of a UTF-8 sequence.
  auto const sample = std::string{bytes} + '\n';
  auto status = U_ZERO_ERROR;
  icu::LocalUCharsetDetectorPointer const detector{ucsdet_open(&status)};
  ucsdet_setText(detector.getAlias(), sample.data(), static_cast<int>(sample.size()), &status);
  int count = 0;
  auto const* const matches = ucsdet_detectAll(detector.getAlias(), &count, &status);
  std::string_view best;
  for (auto const* const match : std::span{matches, static_cast<std::size_t>(count)}) {
    std::string_view const name = ucsdet_getName(match, &status);
    // Unicode wins, although ICU ranks Latin-1 above UTF-8 that has few accents. A confidence of 10
    // is what ICU gives to almost any bytes as UTF-16.
    if (name.starts_with("UTF-") && ucsdet_getConfidence(match, &status) > 10) {
      return name;
    }
    // ICU looks for the signs that tell these two apart only near the start.
    if (name == "ISO-8859-1" || name == windows_1252) {
      best = windows_1252;
    }
  }
  return best;
}

}  // namespace

std::optional<std::string> to_utf8(std::string_view bytes) {
  // ASCII is UTF-8 already. Most records are, and asking ICU would triple the time to index a
  // store.
  if (std::ranges::all_of(bytes, [](unsigned char byte) { return byte > 0 && byte < 0x80; })) {
    return std::string{bytes};
  }
  auto const encoding = detected_encoding(bytes);
  // ICU would pass the five bytes that Windows-1252 leaves undefined, as control characters.
  if (encoding.empty() || (encoding == windows_1252 &&
                           bytes.find_first_of("\x81\x8D\x8F\x90\x9D") != std::string_view::npos)) {
    return std::nullopt;
  }
  auto status = U_ZERO_ERROR;
  icu::LocalUConverterPointer const converter{ucnv_open(std::string{encoding}.c_str(), &status)};
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr,
                      &status);
  icu::UnicodeString text{bytes.data(), static_cast<int>(bytes.size()), converter.getAlias(),
                          status};
  while (text[0] == u'\uFEFF') {
    text.remove(0, 1);
  }
  std::string utf8;
  return status > U_ZERO_ERROR ? std::nullopt : std::optional{text.toUTF8String(utf8)};
}

}  // namespace perflane
