#pragma once

#include <string>
#include <vector>

namespace perflane {

/// Text in aligned columns, safe to print on a terminal.
class table {
 public:
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }

  [[nodiscard]] std::string render() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace perflane
