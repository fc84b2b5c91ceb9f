#include "gate/reason.hpp"

#include <utility>

#include <fmt/format.h>
#include <boost/algorithm/string/erase.hpp>

#include "gate/judge.hpp"

namespace perflane {

void give_reason(verdict& judged, std::string finding, std::string_view next_step) {
  judged.reason = fmt::format("{}. {}", finding, next_step);
  judged.finding = std::move(finding);
  judged.next_step = is_success(judged.status) ? "" : next_step;
}

std::string facts_of(verdict const& judged) {
  auto facts = boost::erase_first_copy(judged.reason, sensitivity_of(judged));
  return judged.next_step.empty() ? facts : boost::erase_first_copy(facts, ' ' + judged.next_step);
}

}  // namespace perflane
