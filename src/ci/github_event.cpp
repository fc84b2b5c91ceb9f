#include "ci/github_event.hpp"

#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "support/environment.hpp"

namespace perflane::ci {

json github_event() {
  auto const file = environment("GITHUB_EVENT_PATH");
  return file.empty() ? json{} : read_json(file, json_source::generated);
}

}  // namespace perflane::ci
