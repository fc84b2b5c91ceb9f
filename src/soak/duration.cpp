#include "soak/duration.hpp"

#include <map>

#include "support/text.hpp"

namespace perflane::soak {

std::optional<double> parse_duration(std::string const& text) {
  static std::map<std::string, double> const seconds_in{{"", 1},     {"s", 1},    {"m", 60},
                                                        {"min", 60}, {"h", 3600}, {"d", 86'400}};
  auto const plain = lower_case(trimmed(text));
  auto const digits = plain.find_last_of("0123456789") + 1;
  auto const number = parse_number(plain.substr(0, digits));
  auto const unit = seconds_in.find(trimmed(plain.substr(digits)));
  return number > 0.0 && unit != seconds_in.end() ? std::optional{*number * unit->second}
                                                  : std::nullopt;
}

}  // namespace perflane::soak
