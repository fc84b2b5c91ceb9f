#pragma once

#include <map>
#include <string>
#include <string_view>

#include "config/config.hpp"

namespace perflane {

/// What a worker says of the files that the params name, such as a fio job.
using described_inputs = std::map<std::string, std::string>;

/// The recipe: what decides the work done, in FastVideo's form, with `params` added as written.
[[nodiscard]] json make_recipe(config const& benchmark, described_inputs const& inputs = {});

/// The hash of the recipe, which is equal to FastVideo's for any config that it can read.
[[nodiscard]] std::string recipe_fingerprint(config const& benchmark,
                                             described_inputs const& inputs = {});

/// A hub name or a POSIX path, cleaned as Python's pathlib cleans it.
[[nodiscard]] std::string normal_model_path(std::string_view written);

}  // namespace perflane
