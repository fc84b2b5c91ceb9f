#pragma once

// The jobs of a fio report, and the options that define their work.

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "support/json_field.hpp"

namespace perflane {

/// Options by name, with every value that they were given.
using option_values = std::map<std::string, std::vector<std::string>>;

/// A job with its clones, which ran side by side.
struct fio_job {
  std::string name;
  std::string host;  ///< In client/server mode.
  json group;
  std::map<std::string, std::string> params;  ///< The options that are known to define its work.
  option_values disputed;      ///< Global options with several values, of which it had one.
  bool lists_options = false;  ///< fio 2 does not.
  bool is_group = false;       ///< It may be the sum of unlike jobs.
  std::string options_owner;   ///< The job of the group whose options are listed, if another.
  std::vector<json_field> clones;

  [[nodiscard]] std::string option(std::string const& key) const {
    return params.contains(key) ? params.at(key) : "";
  }

  /// The recipe's params. Disputed values are only hashed, so that a change to them still shows.
  [[nodiscard]] json work() const;

  /// What tells it from the other jobs of its name and host.
  [[nodiscard]] std::string signature() const { return json::array({group, work()}).dump(); }
};

/// `root` is the parsed `report`, and must outlive the jobs.
[[nodiscard]] std::vector<fio_job> fio_jobs(json_field const& root, std::string_view report);

}  // namespace perflane
