#include "support/clock.hpp"

#include <cctype>
#include <cmath>
#include <ctime>

#include <fmt/chrono.h>

namespace perflane {
namespace {

std::tm calendar_of(instant time) {
  // The clock's own conversion goes through nanoseconds, which end in the year 2262.
  return fmt::gmtime(
      std::time_t{std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count()});
}

}  // namespace

instant now() {
  return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now());
}

double monotonic_s() {
  return std::chrono::duration<double>{std::chrono::steady_clock::now().time_since_epoch()}.count();
}

std::string format_timestamp(instant time) {
  auto const whole = std::chrono::floor<std::chrono::seconds>(time);
  auto const micros = (time - whole).count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}{}+00:00", calendar_of(time),
                     micros == 0 ? "" : fmt::format(".{:06}", micros));
}

std::string compact_timestamp(instant time, char separator) {
  return fmt::format("{0:%Y%m%d}{1}{0:%H%M%S}", calendar_of(time), separator);
}

std::string format_duration(double seconds) {
  auto const whole = std::llround(seconds);
  if (whole < 60) {
    return fmt::format("{} s", whole);
  }
  return whole < 3600 ? fmt::format("{} min {} s", whole / 60, whole % 60)
                      : fmt::format("{} h {} min", whole / 3600, whole / 60 % 60);
}

std::optional<instant> parse_timestamp(std::string const& text) {
  std::tm calendar{};
  char const* rest = strptime(text.c_str(), "%Y-%m-%d", &calendar);
  if (rest != nullptr && (*rest == 'T' || *rest == ' ')) {
    rest = strptime(rest + 1, "%H:%M:%S", &calendar);
  }
  if (rest == nullptr) {
    return std::nullopt;
  }
  instant time{std::chrono::seconds{timegm(&calendar)}};
  if (*rest == '.') {
    std::chrono::microseconds place{100'000};
    for (++rest; std::isdigit(static_cast<unsigned char>(*rest)) != 0; ++rest, place /= 10) {
      time += (*rest - '0') * place;
    }
  }
  std::tm zone{};
  if (*rest != '\0') {
    rest = strptime(rest, "%z", &zone);
  }
  if (rest == nullptr || *rest != '\0') {
    return std::nullopt;
  }
  return time - std::chrono::seconds{zone.tm_gmtoff};
}

}  // namespace perflane
