#include "profile/difference.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/format.h>

#include "support/statistics.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

/// A difference under this share of a sample's time is never named.
constexpr double least_share = 0.005;
/// The chance, at one look, that noise alone makes an entry look surely slower.
constexpr double naming_error = 5e-4;

/// One entry on both sides. A side that lacks it has zeros.
struct entry_pair {
  profile_entry base;
  profile_entry head;

  [[nodiscard]] double base_s() const { return mean(base.seconds); }
  [[nodiscard]] double head_s() const { return mean(head.seconds); }
  [[nodiscard]] double loss_s() const { return head_s() - base_s(); }
  [[nodiscard]] double extra_launches() const { return head.launches - base.launches; }

  /// Whether the loss or gain is past the runs' noise, by Student's t with a pooled variance.
  [[nodiscard]] bool is_sure() const {
    double squares = 0.0;
    double inverse_runs = 0.0;
    for (auto const* const side : {&base.seconds, &head.seconds}) {
      auto const runs = static_cast<double>(side->size());
      squares += (runs - 1) * std::pow(standard_deviation(*side), 2);
      inverse_runs += 1 / runs;
    }
    auto const freedom = base.seconds.size() + head.seconds.size() - 2;
    return std::abs(loss_s()) >
           student_t_bound(naming_error, freedom) *
               std::sqrt(squares / static_cast<double>(freedom) * inverse_runs);
  }

  /// How much slower each launch is, as a fraction; 0 for what has no launches on both sides.
  [[nodiscard]] double slowdown_per_launch() const {
    return base.launches > 0 && head.launches > 0 && base_s() > 0
               ? head_s() / head.launches / (base_s() / base.launches) - 1
               : 0.0;
  }
  /// Whether the number of launches accounts for more of the difference than their speed does.
  [[nodiscard]] bool differs_by_launches() const {
    return extra_launches() != 0 &&
           std::abs(slowdown_per_launch() * base_s()) < std::abs(loss_s()) / 2;
  }
};

std::vector<entry_pair> paired_entries(profile const& base, profile const& head) {
  std::map<std::string, entry_pair> by_name;
  for (auto const& [side, own] :
       {std::pair{&base, &entry_pair::base}, std::pair{&head, &entry_pair::head}}) {
    for (auto const& entry : side->entries) {
      entry_pair const absent{{entry.kind, entry.name, std::vector(base.total_s.size(), 0.0)},
                              {entry.kind, entry.name, std::vector(head.total_s.size(), 0.0)}};
      by_name.try_emplace(entry.name, absent).first->second.*own = entry;
    }
  }
  std::vector<entry_pair> all;
  all.reserve(by_name.size());
  for (auto const& [name, both] : by_name) {
    all.push_back(both);
  }
  return all;
}

/// Whether an entry has only grown as the whole has. A profile is scaled to the time that its
/// program reports, so a loss that the trace does not show is spread over every entry.
bool only_follows_total(entry_pair const& both, explanation const& whole) {
  if (both.base_s() == 0 || both.base_s() > whole.base_s / 3 ||
      (both.base.launches > 0 && !both.differs_by_launches())) {
    return false;
  }
  auto const ratio = (both.loss_s() / both.base_s()) / (whole.head_s / whole.base_s - 1);
  return ratio > 0 && ratio < 1.25;
}

/// Scaling leaves counts a little off whole numbers.
std::string count_in_words(double count) {
  return count < 0.8 ? fmt::format("{:.2g}", count) : fmt::format("{:.0f}", count);
}

std::string times_in_words(double count) {
  auto const number = count_in_words(count);
  return number == "1" ? "once" : number + " times";
}

std::string traffic_in_words(profile_entry const& copies) {
  return copies.launches == 0
             ? "nothing"
             : fmt::format("{} in {} calls", format_bytes(std::llround(copies.bytes)),
                           count_in_words(copies.launches));
}

std::string resources_in_words(profile_entry const& base, profile_entry const& head) {
  std::string words;
  if (head.registers != base.registers) {
    words += fmt::format(", with {} registers in place of {}", head.registers, base.registers);
  }
  if (head.local_bytes > base.local_bytes) {
    words += fmt::format(", and spills: each thread has {} bytes of local memory in place of {}",
                         head.local_bytes, base.local_bytes);
  }
  return words;
}

cause cause_of(entry_pair const& both, bool is_on_host) {
  auto const& [base, head] = both;
  bool const is_loss = both.loss_s() > 0;
  cause made{is_loss ? cause_kind::slower : cause_kind::faster, head.name, "", both.base_s(),
             both.head_s()};
  if (head.kind == activity_kind::idle) {
    made.kind = cause_kind::host_wait;
    made.name = is_on_host ? "The program" : "The GPU";
    made.change = fmt::format("waits {} {}", is_loss ? "longer" : "less",
                              is_on_host ? "off the CPU" : "for the host");
  } else if (head.kind == activity_kind::function) {
    made.change = fmt::format("takes {} in place of {}", format_quantity(both.head_s(), "s"),
                              format_quantity(both.base_s(), "s"));
  } else if (head.kind == activity_kind::copy) {
    made.kind = cause_kind::copies;
    made.change =
        fmt::format("moves {} in place of {}", traffic_in_words(head), traffic_in_words(base));
  } else if (base.launches == 0) {
    made.kind = cause_kind::added;
    made.change = "is new, and launched " + times_in_words(head.launches);
  } else if (head.launches == 0) {
    made.kind = cause_kind::gone;
    made.change = "is gone";
  } else if (both.differs_by_launches()) {
    made.kind = is_loss ? cause_kind::more_launches : cause_kind::faster;
    made.change = fmt::format("is launched {} in place of {}", times_in_words(head.launches),
                              count_in_words(base.launches));
  } else {
    made.change = fmt::format("is {:.1f}% {}{}", 100 * std::abs(both.slowdown_per_launch()),
                              is_loss ? "slower" : "faster", resources_in_words(base, head));
  }
  return made;
}

/// The kernel that lost as many launches as `gainer` gained, and of those the nearest in time.
auto replaced_by(entry_pair const& gainer, std::vector<entry_pair>& changed) {
  auto const mismatch = [&](entry_pair const& other) {
    bool const fits =
        gainer.head.kind == activity_kind::kernel && other.head.kind == activity_kind::kernel &&
        gainer.differs_by_launches() && other.differs_by_launches() && other.loss_s() < 0 &&
        std::abs(gainer.extra_launches() + other.extra_launches()) < gainer.extra_launches() / 5;
    return fits ? std::abs(gainer.loss_s() + other.loss_s()) : INFINITY;
  };
  auto const nearest = std::ranges::min_element(changed, {}, mismatch);
  return nearest != changed.end() && std::isfinite(mismatch(*nearest)) ? nearest : changed.end();
}

/// Two kernels as one entry, so that only their net difference is held against the noise.
entry_pair joined(entry_pair gainer, entry_pair const& loser) {
  for (auto const side : {&entry_pair::base, &entry_pair::head}) {
    auto& seconds = (gainer.*side).seconds;
    std::ranges::transform(seconds, (loser.*side).seconds, seconds.begin(), std::plus{});
  }
  return gainer;
}

}  // namespace

profile_difference compare_profiles(profile const& base, profile const& head, double least_change) {
  profile_difference made{
      {.tool = head.tool, .base_s = mean(base.total_s), .head_s = mean(head.total_s)}};
  auto& found = made.found;
  auto const is_small = [&](entry_pair const& both) {
    return std::abs(both.loss_s()) <
           std::max(least_share * found.base_s, least_change * both.base_s());
  };
  auto changed = paired_entries(base, head);
  std::erase_if(
      changed, [&](auto const& both) { return is_small(both) || only_follows_total(both, found); });
  std::ranges::sort(changed, {}, &entry_pair::loss_s);
  while (!changed.empty()) {
    auto both = changed.back();
    changed.pop_back();
    auto named = cause_of(both, head.tool == "perf");
    if (auto const old = replaced_by(both, changed); old != changed.end()) {
      auto const change = fmt::format("replaces `{}`", old->base.name);
      both = joined(both, *old);
      named = {cause_kind::replaced, named.name, change, both.base_s(), both.head_s()};
      changed.erase(old);
    }
    if (both.is_sure() && !is_small(both)) {
      found.causes.push_back(named);
    } else {
      made.is_unsure = made.is_unsure || std::abs(both.loss_s()) > 2 * least_share * found.base_s;
    }
  }
  std::ranges::stable_sort(found.causes, std::greater{}, &cause::loss_s);
  made.is_unsure = made.is_unsure ||
                   (!found.causes.empty() &&
                    std::abs(found.unexplained_s()) > std::abs(found.head_s - found.base_s) / 8);
  return made;
}

}  // namespace perflane
