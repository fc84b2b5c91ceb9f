#include "store/checkpoint.hpp"

#include <fmt/format.h>

#include "record/record_json.hpp"
#include "store/index.hpp"
#include "support/json_text.hpp"

namespace perflane {
namespace {

constexpr std::string_view packed_prefix = ".packed/";

std::string line_around(std::string_view fields) {
  return fmt::format(R"({{"checkpoint":"{}","sha256":"{}","fields":{}}})", checkpoint_format(),
                     sha256_hex(fields), fields);
}

}  // namespace

std::string checkpoint_format() { return fmt::format("{}.{}", index_layout, perflane_schema); }

std::string checkpoint_line(checkpoint const& point) {
  return line_around(checkpoint_to_text(point)) + '\n';
}

std::optional<checkpoint> read_checkpoint(std::string_view file_text) {
  auto line = file_text.substr(0, file_text.find('\n'));
  line = line.substr(0, line.rfind('}') + 1);
  auto const start = line.find('[');
  if (start == std::string_view::npos) {
    return std::nullopt;
  }
  auto const fields = line.substr(start, line.size() - start - 1);
  checkpoint point;
  if (line != line_around(fields) || !checkpoint_from_text(fields, point)) {
    return std::nullopt;
  }
  return point;
}

std::string packed_file(std::string const& blob) { return std::string{packed_prefix} + blob; }

std::string blob_of_packed_file(std::string const& file) {
  return file.starts_with(packed_prefix) ? file.substr(packed_prefix.size()) : "";
}

}  // namespace perflane
