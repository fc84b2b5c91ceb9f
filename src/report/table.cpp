#include "report/table.hpp"

#include <algorithm>

#include "support/text.hpp"

namespace perflane {
namespace {

std::size_t code_points(std::string const& text) {
  return std::ranges::count_if(text, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; });
}

}  // namespace

std::string table::render() const {
  std::vector<std::size_t> widths;
  for (auto const& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i + 1 < row.size(); ++i) {  // A last cell does not widen its column.
      widths[i] = std::max(widths[i], code_points(row[i]));
    }
  }
  std::string text;
  for (auto const& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      line += row[i];
      line.append(i + 1 < row.size() ? widths[i] + 2 - code_points(row[i]) : 0, ' ');
    }
    line = one_line(line);
    line.erase(line.find_last_not_of(' ') + 1);
    text += printable(line) + '\n';
  }
  return text;
}

}  // namespace perflane
