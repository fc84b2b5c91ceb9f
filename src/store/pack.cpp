#include "store/pack.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/format.h>

#include "record/record_json.hpp"
#include "store/remote/git.hpp"
#include "store/store.hpp"
#include "support/json_text.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

// The strict parser serves here, since the lenient one would change a text that it cannot decode.
json parse_pack_line(std::string_view line) { return json::parse(line, nullptr, false); }

std::optional<packed_record> intact_record(json const& line) {
  auto const text_at = [&](char const* key) {
    auto const found = line.find(key);
    return found != line.end() && found->is_string() ? found->get<std::string>() : "";
  };
  packed_record packed{.blob = text_at("blob"), .path = text_at("path"), .bytes = text_at("text")};
  if (!is_record_path(packed.path) || git_blob_id(packed.bytes) != packed.blob) {
    return std::nullopt;
  }
  return packed;
}

}  // namespace

record parse_packed_record(packed_record const& packed) {
  auto const document = parse_json(packed.bytes, packed.path, json_source::generated);
  return parse_record({document, packed.path});
}

bool is_record_path(std::string const& path) {
  return lower_case(path).ends_with(".json") && !path.starts_with('/') &&
         std::ranges::none_of(split(path, '/'), [](auto& part) { return part.starts_with('.'); });
}

std::string work_folder(std::string const& work_key) {
  return fmt::format("{:.80}-{:.12}", safe_file_name(work_key), sha256_hex(work_key));
}

std::string pack_line(packed_record const& packed) {
  try {
    auto line = json{{"blob", packed.blob}, {"path", packed.path}, {"text", packed.bytes}}.dump();
    return line.size() + pack_end.size() < max_pack_bytes ? line + '\n' : "";
  } catch (json::type_error const&) {
    return {};
  }
}

pack_contents read_pack(std::string_view text) {
  pack_contents found;
  bool has_ended = false;
  std::size_t number = 0;
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    auto const written = text.substr(start, end - start);
    ++number;
    if (written.find_first_not_of(" \r") == std::string_view::npos) {
      continue;
    }
    auto const line = parse_pack_line(written);
    has_ended = line.contains("end");
    if (auto packed = intact_record(line)) {
      found.records.push_back(std::move(*packed));
    } else if (!has_ended && found.problem.empty()) {
      found.problem = fmt::format("line {} is not as it was packed", number);
    }
  }
  if (!has_ended && found.problem.empty()) {
    found.problem = "it is cut short";
  }
  return found;
}

std::optional<packed_record> find_in_pack(std::string_view text, std::string const& blob) {
  auto const opening = fmt::format(R"({{"blob":"{}")", blob);
  for (std::size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    if (auto const line = text.substr(start, end - start); line.starts_with(opening)) {
      return intact_record(parse_pack_line(line));
    }
  }
  return std::nullopt;
}

pack_label pack_label::of(std::string const& path) {
  auto const parts = split(fs::path{path}.filename().string(), '_');
  pack_label label;
  if (parts.size() == 4 &&
      std::from_chars(parts[2].data(), parts[2].data() + parts[2].size(), label.bytes).ec ==
          std::errc{}) {
    label.from = parts[0];
    label.until = parts[1];
  }
  return label;
}

std::string pack_label::file_name(std::string const& blob) const {
  return fmt::format("{}_{}_{}_{:.12}.jsonl", from, until, bytes, blob);
}

std::string pack_time(instant time) { return compact_timestamp(std::max(time, instant{}), 'T'); }

}  // namespace perflane
