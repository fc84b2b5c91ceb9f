#include "ops/backend.hpp"

#include <perflane/timing.hpp>

namespace perflane::ops {

double backend::time(work const& queue) { return time_on_host(queue); }

}  // namespace perflane::ops
