#include "formats/format.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

std::string text_of_results(std::string_view bytes, std::string const& name) {
  if (bytes.starts_with("PK\x03\x04") || bytes.starts_with("\xD0\xCF\x11\xE0")) {
    throw input_error{name + ": is a workbook or an archive; save the sheet as CSV, or unpack it"};
  }
  auto text = to_utf8(bytes);
  if (!text) {
    throw input_error{name + ": is not text in a known encoding; save it as UTF-8"};
  }
  return std::move(*text);
}

/// Whether the text opens an object, or a list of them. A table's title may begin with "[" too.
bool begins_as_json(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n["), text.size())).starts_with('{');
}

/// The results as the first format that recognises the source reads them; nothing if none does.
std::optional<std::vector<run_result>> read_if_recognised(result_source const& source) {
  for (auto const& format : result_formats()) {
    if (format.read != nullptr && format.recognises(source)) {
      return format.read(source);
    }
  }
  return std::nullopt;
}

/// The results of the source's `json_text`; nothing if no format recognises it.
std::optional<std::vector<run_result>> read_json_text(result_source source) {
  auto const name = source.file.string();
  auto const text = source.json_text;
  json document;
  try {
    document = parse_json(text, name, json_source::generated);
  } catch (input_error const&) {
    for (auto const& format : result_formats()) {
      if (format.is_amid_text != nullptr && format.is_amid_text(text)) {
        return format.read(source);
      }
    }
    if (!trimmed(text).empty() && text.find('{') == std::string_view::npos) {
      return std::nullopt;
    }
    throw;
  }
  source.root = {document, name};
  return read_if_recognised(source);
}

/// Refuses a `threshold_percent` such as 5, which is meant as 5% and would allow 500%.
void require_fractions(std::span<run_result const> results, std::string const& name) {
  for (auto const& result : results) {
    for (auto const& [metric, rule] : result.limits.overrides) {
      if (rule.threshold_percent >= 1.0) {
        throw input_error{
            fmt::format("{}: {}: threshold_percent of {} is {:g}; write a fraction under 1, such "
                        "as 0.05 for 5%, or else \"gated\": false",
                        name, one_line(result.identity.benchmark_id), one_line(metric),
                        *rule.threshold_percent)};
      }
    }
  }
}

}  // namespace

void require_room_for(std::size_t count, json_field const& root) {
  if (count > max_results_in_file) {
    root.fail(fmt::format("has more than the limit of {} results; split it", max_results_in_file));
  }
}

std::span<result_format const> result_formats() {
  static std::array const table{records_format(),    gbench_format(), fio_format(),
                                dgx_pixels_format(), gdx_format(),    junit_format(),
                                prometheus_format()};
  return table;
}

std::string readable_format_names(bool with_file_types) {
  std::vector<std::string> names;
  for (auto const& format : result_formats()) {
    if (format.read != nullptr) {
      names.push_back(with_file_types && !format.file_type.empty()
                          ? fmt::format("{} ({})", format.name, format.file_type)
                          : std::string{format.name});
    }
  }
  return fmt::format("{} or {}", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

unknown_format no_result_in(std::string const& name) {
  return unknown_format{fmt::format("{}: is no result; give a perflane record, or results of {}",
                                    name, readable_format_names(true))};
}

std::vector<run_result> parse_results(std::string_view bytes, fs::path const& file,
                                      provenance const& here, notifier const& notify,
                                      std::vector<run_result>* skipped, read_for purpose) {
  auto const name = file.string();
  auto results = within_memory(name, [&] {
    auto const text = text_of_results(bytes, name);
    json const none;
    auto found = begins_as_json(text)
                     ? std::nullopt
                     : read_if_recognised({file, {none, name}, text, here, notify, skipped});
    return found ? std::move(found)
                 : read_json_text({file, {none, name}, {}, here, notify, skipped, text});
  });
  if (!results) {
    throw no_result_in(name);
  }
  if (results->empty()) {
    throw input_error{name + ": holds no results"};
  }
  if (purpose == read_for::judging) {
    require_fractions(*results, name);
  }
  return std::move(*results);
}

std::vector<run_result> read_results(fs::path const& file, provenance const& here,
                                     notifier const& notify, std::vector<run_result>* skipped,
                                     read_for purpose) {
  auto const bytes = within_memory(file, [&] { return read_file(file, max_result_file_bytes); });
  return parse_results(bytes, file, here, notify, skipped, purpose);
}

}  // namespace perflane
