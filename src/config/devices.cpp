#include "config/devices.hpp"

#include <algorithm>
#include <cctype>
#include <optional>
#include <vector>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::vector<std::string> words_of_device(std::string_view name) {
  auto spaced = plainly_spaced(name);
  std::ranges::replace_if(
      spaced, [](unsigned char byte) { return byte < 0x80 && std::isalnum(byte) == 0; }, ' ');
  return split(spaced, ' ');
}

/// A name without its blanks and marks, and with a digit for each letter that looks like one.
std::string outline_of(std::string_view name) {
  std::string outline;
  for (auto const& word : words_of_device(lower_case(name))) {
    outline += word;
  }
  for (auto const& [letter, digit] : {std::pair{'o', '0'}, {'i', '1'}, {'l', '1'}, {'s', '5'}}) {
    std::ranges::replace(outline, letter, digit);
  }
  return outline;
}

/// Whether `written` is a slip for `known`. A character that is changed, added or left out counts
/// only in a long word with no digit, since an A100 is no mistyped H100, nor an L40 an L40S.
bool is_slip_for(std::string_view written, std::string_view known) {
  auto const typed = outline_of(written);
  auto const meant = outline_of(known);
  // What is left of each without the start and the end that they share.
  auto const start = std::ranges::mismatch(typed, meant);
  auto const end = std::mismatch(typed.rbegin(), std::make_reverse_iterator(start.in1),
                                 meant.rbegin(), std::make_reverse_iterator(start.in2));
  std::string const wrong{start.in1, end.first.base()};
  std::string const right{start.in2, end.second.base()};
  bool const is_swap = right.size() == 2 && wrong == std::string{right[1], right[0]};
  bool const is_plain_word =
      known.size() > 4 && known.find_first_of(" 0123456789") == std::string_view::npos;
  return typed == meant || is_swap || (is_plain_word && wrong.size() < 2 && right.size() < 2);
}

bool is_in_any(std::span<std::string const> names, std::string const& words) {
  return std::ranges::any_of(names, [&](auto const& name) { return contains_words(name, words); });
}

/// The words of a known name for which `written`, or one of its words, is a slip.
std::optional<std::string> meant_device(std::string const& written,
                                        std::span<std::string const> known) {
  auto suspects = words_of_device(written);
  std::erase_if(suspects,
                [&](auto const& word) { return is_in_any(known, word) || parse_number(word); });
  suspects.push_back(written);
  for (auto const& name : known) {
    auto const words = words_of_device(name);
    for (auto first = words.begin(); first != words.end(); ++first) {
      std::string part;
      for (auto const& word : std::span{first, words.end()}) {
        part += part.empty() ? word : ' ' + word;
        if (std::ranges::any_of(suspects,
                                [&](auto const& one) { return is_slip_for(one, part); })) {
          return part;
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace

std::set<unlisted_device> unlisted_devices_of(config const& file,
                                              std::span<std::string const> known) {
  std::set<unlisted_device> unlisted;
  std::vector<std::string> names{known.begin(), known.end()};
  auto const check = [&](std::string const& key, std::string const& words) {
    if (is_in_any(names, words)) {
      return;
    }
    auto const problem =
        key_problem(file.file.string(), key,
                    fmt::format("names \"{:.80}\", which is no device in lanes.json", words));
    // The lane `other` is no device, and the limits for its GPUs are the default ones.
    auto const meant = meant_device(lower_case(words) == "other" ? "default" : words, names);
    if (meant) {
      throw input_error{fmt::format("{}; did you mean \"{}\"? If the device is real, list it there",
                                    problem, *meant)};
    }
    unlisted.insert({words, problem + ", nor this machine's; check it against the name that "
                                      "`perflane doctor` prints on that device"});
  };
  for (auto const& type : file.gpu_types) {
    check("run_config.gpu_types", type);
  }
  for (auto const& type : file.except_gpu_types) {
    check("run_config.except_gpu_types", type);
  }
  names.insert(names.end(), {"default", "cpu"});
  for (auto const& block : file.thresholds) {
    check("thresholds", block.device);
  }
  return unlisted;
}

}  // namespace perflane
