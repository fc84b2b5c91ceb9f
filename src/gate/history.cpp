#include "gate/history.hpp"

#include <algorithm>
#include <tuple>

namespace perflane {
namespace {

/// Whether the baseline whose newest record is `before` judges a subject that has none of its own.
bool carries_over(record_summary const& before, record_summary const& subject) {
  // A host may have several drives and GPUs, so its name alone does not say that they are the same.
  bool const is_same_machine =
      !subject.machine_id.empty() && before.machine_id == subject.machine_id &&
      subject.kind != benchmark_kind::storage &&
      (before.gpu_type == subject.gpu_type || subject.machine_id != subject.host_name);
  // Our Wan shares its recipe with FastVideo's, and neither is an update of the other.
  bool const is_peer = (before.engine == "fastvideo") != (subject.engine == "fastvideo") &&
                       (before.config_id != subject.config_id || before.family != subject.family);
  // A Debug build at a desk is slow by choice. In a gate, it is a change like any other.
  bool const is_by_choice = before.build_type != subject.build_type && !subject.is_pull_request() &&
                            subject.run_source != "scheduled_main";
  return before.cohort.is_same_work(subject.cohort) && !is_peer && !is_by_choice &&
         (before.cohort.hardware_profile_id == subject.cohort.hardware_profile_id ||
          is_same_machine);
}

}  // namespace

void history_replay::add(record_summary const& past, bool is_judged) {
  placed_file const file{count_++, past.file};
  highest_rank_ = std::max(highest_rank_, past.rank());
  if (past.action.kind != action_kind::none) {
    act(past.action, file);
    return;
  }
  if (!withdrawn_.empty() &&
      (withdrawn_.contains(past.batch) || withdrawn_.contains(format_timestamp(past.time)))) {
    bereft_.insert(past.cohort);
    return;
  }
  if (retired_.contains(past.batch)) {
    return;
  }
  if (!past.cohort.recipe_fingerprint.empty()) {
    newest_by_recipe_[past.cohort.recipe_fingerprint] = file;
  }
  auto* const joined = past.eligible ? admit(past) : nullptr;
  if (auto const own = lineages_.find(past.cohort);
      own != lineages_.end() && !past.is_anchor && !is_judged) {
    (own->second.had_slow_attempt <<= 1U)[0] = past.had_slow_attempt;
  }
  if (joined == nullptr) {
    return;
  }
  if (past.is_anchor) {
    joined->founder = past;
    joined->missing_anchors -= joined->missing_anchors > 0 ? 1 : 0;
  }
  if (!is_judged) {
    joined->runs.add(file, past.machine_id, past.is_anchor, past.restarts_baseline);
    joined->newest = past;
    joined->machines.insert({past.machine_id, past.host_name});
    joined->newest_place = file.first;
    joined->has_values = joined->has_values || !past.metrics.empty();
  }
}

history_replay::lineage* history_replay::admit(record_summary const& past) {
  if (!past.is_anchor && past.sequence != 0) {
    auto const* const in_force = lineage_for(past);
    if (in_force == nullptr) {
      // Its batch has gone, and it is a better guard than no baseline.
      return &(lineages_[past.cohort] = {.batch = past.batch});
    }
    // It passed against a batch that has since been replaced or taken back.
    return in_force->batch != past.batch
               ? nullptr
               : &lineages_.try_emplace(past.cohort, *in_force).first->second;
  }
  if (auto const* const before =
          past.is_seed && past.sequence != 0 && past.follows_update ? lineage_for(past) : nullptr;
      before != nullptr && before->batch != past.batch && before->batch != past.batch_before) {
    return nullptr;  // It was checked against a batch that does not count.
  }
  auto& own = lineages_[past.cohort];
  if (past.is_anchor && !past.batch.empty() && past.batch != own.batch) {
    if (past.is_seed && own.has_values) {
      return nullptr;
    }
    // Only a batch with a sequence was written in one step. Any other may never have been whole.
    own = {.batch = past.batch, .missing_anchors = past.sequence == 0 ? 0 : past.batch_size};
  } else if (past.restarts_baseline && past.batch.empty()) {
    own = {};
  }
  return &own;
}

void history_replay::act(baseline_action const& action, placed_file const& file) {
  if (action.kind == action_kind::mute) {
    mutes_.emplace_back(action, file);
  } else if (action.kind == action_kind::withdraw) {
    withdrawn_.insert(action.target);
  } else {
    std::erase_if(lineages_, [&](auto const& entry) {
      bool const ends = action.covers(entry.second.newest.lane);
      if (ends && !entry.second.batch.empty()) {
        retired_.insert(entry.second.batch);  // Runs against it may still be on their way.
      }
      return ends;
    });
    bereft_.clear();
    if (lineages_.empty()) {
      newest_by_recipe_.clear();
    }
  }
  withdrawn_.erase("");
}

history_replay::lineage const* history_replay::lineage_for(record_summary const& subject) const {
  auto const own = lineages_.find(subject.cohort);
  if (own != lineages_.end() && own->second.has_values) {
    return &own->second;
  }
  // A Debug build's baseline, however new, would let any slowdown of a Release build through.
  auto const nearness = [&](lineage const& other) {
    return std::tuple{other.newest.build_type == subject.build_type,
                      other.newest.engine == subject.engine, other.newest_place};
  };
  lineage const* nearest = nullptr;
  for (auto const& [ids, other] : lineages_) {
    if (other.has_values && carries_over(other.newest, subject) &&
        (nearest == nullptr || nearness(other) > nearness(*nearest))) {
      nearest = &other;
    }
  }
  return nearest != nullptr || own == lineages_.end() ? nearest : &own->second;
}

std::vector<std::string> history_replay::files_for(record_summary const& subject) const {
  std::map<std::size_t, std::string> chosen;
  if (auto const* const found = lineage_for(subject)) {
    chosen.insert(found->runs.recent.begin(), found->runs.recent.end());
    chosen.insert(found->runs.anchors.begin(), found->runs.anchors.end());
    for (auto const& [machine_id, first] : found->runs.arrivals) {
      chosen.insert(first);
    }
  }
  for (auto const& [recipe, newest] : newest_by_recipe_) {
    if (recipe != subject.cohort.recipe_fingerprint) {
      chosen.insert(newest);
    }
  }
  for (auto const& [mute, file] : mutes_) {
    chosen.insert(file);
  }
  std::vector<std::string> in_order;
  in_order.reserve(chosen.size());
  for (auto& [place, file] : chosen) {
    in_order.push_back(std::move(file));
  }
  return in_order;
}

std::optional<baseline_action> history_replay::mute_on(std::string const& lane,
                                                       instant time) const {
  auto const latest = std::find_if(mutes_.rbegin(), mutes_.rend(),
                                   [&](auto const& mute) { return mute.first.covers(lane); });
  return latest != mutes_.rend() && parse_timestamp(latest->first.until) > time
             ? std::optional{latest->first}
             : std::nullopt;
}

std::int64_t history_replay::next_sequence() const {
  // A history starts at the present, so that older records which are imported later come first.
  return highest_rank_ == 0 ? now().time_since_epoch().count() : highest_rank_ + 1;
}

}  // namespace perflane
