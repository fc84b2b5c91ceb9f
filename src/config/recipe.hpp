#pragma once

#include <string>
#include <string_view>

#include "config/config.hpp"

namespace perflane {

/// What decides the work done, in FastVideo's form, with `params` added as written.
[[nodiscard]] json make_recipe(config const& benchmark);

/// Equal to FastVideo's for any config that it can read.
[[nodiscard]] std::string recipe_fingerprint(config const& benchmark);

/// A hub name or a POSIX path, cleaned as Python's pathlib cleans it.
[[nodiscard]] std::string normal_model_path(std::string_view written);

}  // namespace perflane
