#pragma once

#include <memory>

#include <nlohmann/json_fwd.hpp>

namespace perflane {

/// Keeps key order, which decides among `thresholds` blocks and keeps records readable.
using json = nlohmann::ordered_json;

/// Lets a type hold a document while its header needs only the forward declarations.
using shared_json = std::shared_ptr<json const>;

}  // namespace perflane
