#include "store/current.hpp"

#include <system_error>

namespace perflane {

std::vector<standing_baseline> baselines_if_readable(store const& records) {
  try {
    return records.baselines();
  } catch (std::system_error const&) {
    return {};
  }
}

}  // namespace perflane
