#pragma once

#include <chrono>
#include <optional>
#include <string>

namespace perflane {

using instant = std::chrono::sys_time<std::chrono::microseconds>;

[[nodiscard]] instant now();

/// Seconds on the machine's monotonic clock, which workers share.
[[nodiscard]] double monotonic_s();

/// A time as "2026-08-20T12:00:00.123456+00:00". As in FastVideo's records, a zero fraction is left
/// out.
[[nodiscard]] std::string format_timestamp(instant time);

/// A time for a name, such as "20260820T120000", with `separator` for the T.
[[nodiscard]] std::string compact_timestamp(instant time, char separator);

/// A length of time in whole units, such as "45 s", "3 min 20 s" or "1 h 30 min".
[[nodiscard]] std::string format_duration(double seconds);

/// Reads ISO 8601; without a zone, as UTC.
[[nodiscard]] std::optional<instant> parse_timestamp(std::string const& text);

}  // namespace perflane
