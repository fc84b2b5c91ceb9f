#include "support/json_text.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <vector>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// A non-finite number passes through the parser as a string with this prefix, U+0000.
constexpr std::string_view non_finite_escape = "\\u0000";

/// A parsed document takes about this much memory for each value, and more for each object, list,
/// key or text. So `[{},{},...]` needs 20 times its size, where results need 2 or 3 times.
constexpr std::size_t bytes_per_value = 16;
constexpr std::size_t bytes_per_allocation = 48;

/// The memory that the document of this text may take: 256 MiB for any file that read_json takes.
std::size_t memory_limit_for(std::string_view text) {
  return 4 * std::max(text.size(), std::size_t{64} << 20U);
}

/// Whether every comma in a number stands before three digits, as in 1,250,000.5.
bool has_commas_for_thousands(std::string_view number) {
  number.remove_prefix(number.starts_with('-') ? 1 : 0);
  auto const whole = number.substr(0, number.find('.'));
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if ((whole[i] == ',') != ((whole.size() - i) % 4 == 0)) {
      return false;
    }
  }
  return number.find_first_of("123456789") == 0 &&
         number.find_first_of(",.", whole.size() + 1) == std::string_view::npos;
}

/// Rewrites lenient JSON as strict JSON on the same lines, and enforces the limits before a parser
/// can spend time, stack or memory on the text.
class strict_rewriter {
 public:
  strict_rewriter(std::string_view text, std::string_view name, json_source source)
      : rest_{text}, name_{name}, source_{source}, memory_limit_{memory_limit_for(text)} {}

  std::string rewrite() && {
    while (!rest_.empty()) {
      step();
    }
    if (!grouped_number_.empty() && !has_decimal_point_) {
      throw input_error{fmt::format("{}: {}", name_, local_number_problem(grouped_number_))};
    }
    return std::move(strict_);
  }

 private:
  /// An object or a list that is still open.
  struct level {
    std::set<std::string_view> keys;
    std::size_t commas = 0;
  };

  void step() {
    // Nearly all of a record is blanks, texts and lists of numbers, so those are tried first.
    char const next = rest_.front();
    if (next == ' ') {
      auto const count = std::min(rest_.find_first_not_of(' '), rest_.size());
      strict_.append(count, ' ');
      rest_.remove_prefix(count);
    } else if (next == '\n' || next == '\r' || next == '\t' || next == '\x1a') {
      blank(1);
    } else if (next == '"') {
      copy_string();
    } else if (next == ':' ||
               (!follows_colon() && (next == ',' || next == '.' || (next >= '0' && next <= '9')))) {
      copy_symbol();
    } else {
      rare_step();
    }
  }

  [[nodiscard]] bool follows_colon() const {
    return !strict_.empty() && strict_[last_token_] == ':';
  }

  void rare_step() {
    if (rest_.starts_with("//") || rest_.starts_with('#')) {
      blank(rest_.find_first_of("\r\n"));
    } else if (rest_.starts_with("/*")) {
      auto const end = rest_.find("*/", 2);
      if (end == std::string_view::npos) {
        fail("a comment is never closed; end it with */");
      }
      blank(end + 2);
    } else if (rest_.starts_with("\u00a0")) {  // A no-break space, from a web page.
      blank(2);
    } else if (rest_.starts_with("\u201c") || rest_.starts_with("\u201d") ||
               rest_.starts_with('\'')) {
      fail("has curly or single quotes; write straight double quotes");
    } else if (!copy_non_finite() && !copy_number()) {
      copy_symbol();
    }
  }

  void blank(std::size_t count) {
    auto const skipped = rest_.substr(0, count);
    for (std::size_t i = 0; i < skipped.size(); ++i) {
      bool const ends_line =
          rest_[i] == '\n' || (rest_[i] == '\r' && rest_.substr(i + 1, 1) != "\n");
      strict_ += ends_line ? '\n' : ' ';
    }
    rest_.remove_prefix(skipped.size());
  }

  void copy_string() {
    std::size_t end = 1;
    while (end < rest_.size() && rest_[end] != '"') {
      end += rest_[end] == '\\' ? 2 : 1;
    }
    last_string_ = rest_.substr(0, end + 1);
    spend(bytes_per_allocation);
    emit(last_string_, last_string_.size());
  }

  bool copy_non_finite() {
    constexpr std::array<std::string_view, 4> tokens{"NaN", "-NaN", "Infinity", "-Infinity"};
    auto const* const token =
        std::ranges::find_if(tokens, [&](auto word) { return rest_.starts_with(word); });
    if (token == tokens.end()) {
      return false;
    }
    if (source_ == json_source::handwritten) {
      fail(fmt::format("{} is {}; write a finite number", last_string_, *token));
    }
    emit(fmt::format("\"{}{}\"", non_finite_escape, *token), token->size());
    return true;
  }

  /// Copies the digits of a member's number. A C++ program that sets a locale prints them as
  /// 1,250,000, 1.250.000 or 0,5. Only the first is read, and only if another number shows that the
  /// file's decimal mark is the point.
  bool copy_number() {
    if (!follows_colon()) {
      return false;
    }
    auto number = rest_.substr(0, rest_.find_first_not_of("-0123456789,."));
    number = number.substr(0, number.find_last_of("0123456789") + 1);
    if (number.empty()) {
      return false;
    }
    std::string digits{number};
    if (std::erase(digits, ',') > 0 || std::ranges::count(number, '.') > 1) {
      if (source_ == json_source::handwritten || !has_commas_for_thousands(number)) {
        fail(local_number_problem(number));
      }
      grouped_number_ = number;
    }
    if (auto const point = number.find('.'); point != std::string_view::npos) {
      has_decimal_point_ = has_decimal_point_ || number.size() - point != 4;
    }
    emit(digits, number.size());
    return true;
  }

  [[nodiscard]] std::string local_number_problem(std::string_view number) const {
    return fmt::format("{:.40} is not a number as JSON writes it; {}", number,
                       source_ == json_source::handwritten
                           ? "use a decimal point, and no mark between thousands"
                           : "the program's locale formatted it, so run that with LC_ALL=C, or "
                             "have it print under std::locale::classic()");
  }

  void copy_symbol() {
    char const symbol = rest_.front();
    if (symbol == '{' || symbol == '[') {
      spend(bytes_per_value + bytes_per_allocation);
      open_.emplace_back();
      if (open_.size() > max_json_depth) {
        fail(fmt::format("is nested deeper than the limit of {} levels", max_json_depth));
      }
    } else if ((symbol == '}' || symbol == ']') && !open_.empty()) {
      open_.pop_back();
      if (strict_[last_token_] == ',') {
        strict_[last_token_] = ' ';
      }
    } else if (symbol == ':' && !open_.empty()) {
      add_key();
    } else if (symbol == ',' && !open_.empty()) {
      add_item();
    } else if (symbol == '\0') {
      fail("holds a zero byte, so it is not text; save it as UTF-8");
    }
    emit(rest_.substr(0, 1), 1);
  }

  void add_key() {
    if (!open_.back().keys.insert(last_string_).second && source_ == json_source::handwritten) {
      fail(fmt::format("the key {} appears twice in one object; keep one", last_string_));
    }
    if (open_.back().keys.size() > max_json_keys) {
      fail(fmt::format("an object has more than the limit of {} keys", max_json_keys));
    }
  }

  void add_item() {
    spend(bytes_per_value);
    if (++open_.back().commas >= max_json_items) {
      fail(fmt::format("a list has more than the limit of {} items; split it", max_json_items));
    }
  }

  void spend(std::size_t bytes) {
    memory_ += bytes;
    if (memory_ > memory_limit_) {
      fail(fmt::format("has too many values for the limit of {} MiB of memory; split it",
                       memory_limit_ >> 20U));
    }
  }

  void emit(std::string_view token, std::size_t consumed) {
    last_token_ = strict_.size();
    strict_ += token;
    rest_.remove_prefix(consumed);
  }

  [[noreturn]] void fail(std::string const& problem) const {
    throw input_error{
        fmt::format("{}: line {}: {}", name_, std::ranges::count(strict_, '\n') + 1, problem)};
  }

  std::string_view rest_;
  std::string_view name_;
  json_source source_;
  std::size_t memory_limit_;
  std::size_t memory_ = 0;
  std::string strict_;
  std::size_t last_token_ = 0;  // offset in strict_
  std::string_view last_string_;
  std::vector<level> open_;
  std::string_view grouped_number_;  // the last whose commas were dropped
  bool has_decimal_point_ = false;   // in a place where it cannot mark thousands
};

// NOLINTNEXTLINE(misc-no-recursion): bounded by max_json_depth.
void restore_non_finite(json& value) {
  if (value.is_structured()) {
    for (auto& child : value) {
      restore_non_finite(child);
    }
  } else if (value.is_string() && value.get_ref<std::string&>().starts_with('\0')) {
    auto const token = value.get<std::string>().substr(1);
    if (token.ends_with("NaN") || token.ends_with("Infinity")) {
      value = std::strtod(token.c_str(), nullptr);
    }
  }
}

json parse_leniently(std::string_view bytes, std::string const& name, json_source source) {
  auto const text = to_utf8(bytes);
  if (!text) {
    throw input_error{name + ": is not text in a known encoding; save it as UTF-8"};
  }
  auto const strict = strict_rewriter{*text, name, source}.rewrite();
  if (strict.find_first_not_of(" \n") == std::string::npos) {
    throw input_error{name + (source == json_source::generated
                                  ? ": is empty, so it holds no results"
                                  : ": is empty")};
  }
  try {
    auto document = json::parse(strict);
    if (source == json_source::generated && strict.find(non_finite_escape) != std::string::npos) {
      restore_non_finite(document);
    }
    return document;
  } catch (json::exception const& error) {
    std::string_view const message = error.what();  // "[json.exception.ID] what and where"
    bool const is_cut = message.find("unexpected end of input") != std::string_view::npos ||
                        message.find("missing closing quote") != std::string_view::npos;
    throw input_error{fmt::format("{}: is {}not valid JSON: {:.300}", name,
                                  is_cut ? "incomplete, and so " : "",
                                  message.substr(message.find(' ') + 1))};
  }
}

}  // namespace

json parse_json(std::string_view bytes, std::string const& name, json_source source) {
  return within_memory(name, [&] { return parse_leniently(bytes, name, source); });
}

json read_json(fs::path const& file, json_source source) {
  std::size_t const max_mib = source == json_source::handwritten ? 1 : 64;
  return within_memory(
      file, [&] { return parse_leniently(read_file(file, max_mib << 20U), file, source); });
}

std::string to_text(json const& document) {
  return without_log_tags(document.dump(2, ' ', false, json::error_handler_t::replace), "\\u0023") +
         '\n';
}

std::string json_line(json const& document) {
  return document.dump(-1, ' ', false, json::error_handler_t::replace) + '\n';
}

}  // namespace perflane
