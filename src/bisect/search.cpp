#include "bisect/search.hpp"

#include <algorithm>
#include <optional>
#include <span>

namespace perflane::bisect {
namespace {

using line_view = std::span<std::string const>;

/// Commits count as the same once they surely differ by less than this share of the step sought.
constexpr double share_of_step = 1.0 / 3;
constexpr std::size_t growth_of_pairs = 4;

/// How many splits are tried for one that is not within a slowdown which was taken back later.
constexpr std::size_t most_uneven_splits = 3;

enum class answer { slower, same, faster, unknown, untestable };

struct tested_part {
  line_view commits;
  answer found = answer::untestable;
  paired_loss paired;
};

class step_search {
 public:
  step_search(search_setting const& setting, double whole_loss)
      : setting_{&setting}, least_step_{std::min(setting.margin, share_of_step * whole_loss)} {}

  /// The last of `commits` is slower than the first by `loss`. Both halves are paired, so that a
  /// second step is seen, and so that the commit which is named has met its own parent.
  void narrow(line_view commits, double loss) {
    std::set<std::string> uneven;  // Splits that leave one half faster.
    std::optional<std::pair<tested_part, tested_part>> halves;
    try {
      while (auto const split = choose_split(commits, uneven)) {
        auto const older = test(commits.first(*split + 1), loss);
        auto const newer =
            older.found == answer::untestable ? older : test(commits.subspan(*split), loss);
        if (newer.found == answer::untestable) {
          untestable_.insert(commits[*split]);
          continue;
        }
        halves = {older, newer};
        uneven.insert(commits[*split]);
        if ((older.found != answer::faster && newer.found != answer::faster) ||
            uneven.size() == most_uneven_splits) {
          break;
        }
      }
    } catch (search_stopped const&) {
      leave_open(commits, loss, open_reason::stopped);
      return;
    }
    if (halves) {
      follow(commits, loss, halves->first, halves->second);
      return;
    }
    if (commits.size() > 2 || !narrow_merge(commits.front(), commits.back(), loss)) {
      result.steps.push_back({.commit = commits.back(),
                              .loss = loss,
                              .untested = {commits.begin() + 1, commits.end() - 1}});
    }
  }

  search_result result;

 private:
  /// A suspect's parent or the suspect, else the commit farthest from the ends and from those that
  /// could not be tested, which tend to come in runs.
  [[nodiscard]] std::optional<std::size_t> choose_split(line_view commits,
                                                        std::set<std::string> const& tried) const {
    std::size_t before = 0;
    std::size_t widest = 1;
    std::optional<std::size_t> middle;
    for (std::size_t i = 1; i < commits.size(); ++i) {
      if (i + 1 == commits.size() || untestable_.contains(commits[i]) ||
          tried.contains(commits[i])) {
        if (i - before > widest) {
          widest = i - before;
          middle = before + widest / 2;
        }
        before = i;
      } else if (setting_->suspects.contains(commits[i + 1]) ||
                 setting_->suspects.contains(commits[i])) {
        return i;
      }
    }
    return middle;
  }

  /// Pairs the ends of `commits`, with more pairs each time that the answer is unknown.
  [[nodiscard]] tested_part test(line_view commits, double step) const {
    auto const same_below = std::max(least_step_, share_of_step * step);
    pair_terms terms{.margin = least_step_,
                     .most_pairs = std::min(fewest_pairs_to_convict, setting_->most_pairs)};
    while (true) {
      auto const paired = setting_->compare(commits.front(), commits.back(), terms);
      if (paired.metric.empty()) {
        return {commits, answer::untestable, paired};
      }
      if (paired.bounds.low > least_step_) {
        return {commits, answer::slower, paired};
      }
      if (paired.bounds.high <= same_below) {
        return {commits, paired.bounds.high < -same_below ? answer::faster : answer::same, paired};
      }
      if (terms.most_pairs == setting_->most_pairs) {
        return {commits, answer::unknown, paired};
      }
      terms = {.margin = same_below,
               .most_pairs = std::min(growth_of_pairs * terms.most_pairs, setting_->most_pairs)};
    }
  }

  void follow(line_view commits, double loss, tested_part const& older, tested_part const& newer) {
    auto const holds_step = [](tested_part const& part, tested_part const& other) {
      return part.found == answer::slower ||
             (part.found == answer::unknown && other.found != answer::slower &&
              other.found != answer::unknown && part.paired.bounds.low > 0);
    };
    if (!holds_step(older, newer) && !holds_step(newer, older)) {
      bool const is_sure = older.found == answer::same && newer.found == answer::same;
      leave_open(commits, loss, is_sure ? open_reason::gradual : open_reason::too_noisy);
      return;
    }
    for (auto const& [part, other] : {std::pair{&older, &newer}, std::pair{&newer, &older}}) {
      if (holds_step(*part, *other)) {
        narrow(part->commits, part->paired.loss);
      } else if (part->found == answer::unknown) {
        leave_open(part->commits, part->paired.loss, open_reason::too_noisy);
      } else if (part->found == answer::faster && part->commits.size() > 2) {
        leave_open(part->commits, part->paired.loss, open_reason::gain);
      }
    }
  }

  /// Searches the branch that a slow merge brought in, if that has most of the loss by itself.
  /// Returns whether a step was found there; if not, the merge is the answer.
  bool narrow_merge(std::string const& parent, std::string const& merge, double loss) {
    auto const known_steps = result.steps.size();
    try {
      if (auto const branch = setting_->merged_line(parent, merge); !branch.empty()) {
        if (auto const whole = test(branch, loss);
            whole.found == answer::slower && whole.paired.loss > loss / 2) {
          narrow(branch, whole.paired.loss);
        }
      }
    } catch (search_stopped const&) {
      return false;
    }
    return result.steps.size() > known_steps;
  }

  void leave_open(line_view commits, double loss, open_reason reason) {
    result.open.push_back({commits.front(), commits.back(), commits.size() - 1, loss, reason});
  }

  search_setting const* setting_;
  double least_step_;
  std::set<std::string> untestable_;
};

}  // namespace

paired_loss worst_loss(verdict const& by_pairs) {
  auto compared = by_pairs.comparisons;
  std::erase_if(compared, [](comparison const& made) { return !made.loss_interval; });
  if (compared.empty()) {
    return {.status = by_pairs.status, .words = by_pairs.reason};
  }
  auto const worst = std::ranges::max(compared, {}, [](comparison const& made) {
    return std::pair{!made.passed, made.loss_interval->low};
  });
  return {.metric = worst.metric,
          .status = by_pairs.status,
          .loss = worst.loss.value(),
          .bounds = *worst.loss_interval,
          .words = by_pairs.finding};
}

search_result find_steps(commit_line const& commits, double loss, search_setting const& setting) {
  step_search search{setting, loss};
  search.narrow(commits, loss);
  return search.result;
}

}  // namespace perflane::bisect
