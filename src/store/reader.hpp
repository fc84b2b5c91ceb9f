#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "store/index.hpp"
#include "store/packed_parts.hpp"
#include "store/store.hpp"

namespace perflane {

/// The replay of one work, which starts from the store's checkpoint of it if there is one.
struct resumed_replay {
  std::optional<packed_part> part;
  history_replay state = has_checkpoint() ? part->point.state : history_replay{};
  /// The records up to the horizon are not those that the checkpoint has replayed.
  bool needs_packs = false;

  [[nodiscard]] bool has_checkpoint() const { return part && part->damage.empty(); }
  [[nodiscard]] bool may_have_packed(instant time) const;
  /// As history_replay::add.
  void add(record_summary const& past, bool is_judged = false);
};

struct replayed_store {
  std::map<std::string, history_replay> works;  ///< As store::replay.
  std::set<std::string> gaps;                   ///< As store::gaps.
};

/// Answers a store's questions from its index, its files and its checkpoints.
class store::reader {
 public:
  using scope = record_index::scope;

  reader(fs::path const& folder, warning_sink warn);

  /// Calls `query` on an index that has caught up, unless there is no store yet.
  void ask(scope depth, std::function<void(record_index&)> const& query);

  std::optional<record> load(record_summary const& listed);
  std::set<std::string> files_that_hold(record_index& index, record const& run);

  /// Whether the store has all of its remote's records, and no checkpoint.
  [[nodiscard]] bool is_whole() const;
  [[nodiscard]] resumed_replay resume(std::string const& work) const;
  /// As store::replay, and with `config_id` as store::baselines.
  replayed_store replay(store const& records, scope depth,
                        std::optional<std::string> const& config_id,
                        std::function<bool(record_summary const&)> const& is_wanted);

  struct local_history {
    history found;
    bool needs_packs = false;  ///< The whole history may tell otherwise.
  };
  /// As store::history_of, without fetching.
  local_history history_of(identity const& subject, provenance const& origin, record const* judged);

  /// Copies a work's checkpoint, if it has one, to a store that has never pulled. With it go the
  /// work's trusted files.
  bool copy_checkpoint(std::string const& work, fs::path const& target);

  /// Replaces a work's checkpoint by its records. If it cannot, it gives why, as history::damage.
  std::string fetch_packs(store const& records, std::string const& work);
  void fetch_all_packs(store const& records);

 private:
  [[nodiscard]] std::map<std::string, resumed_replay> resume_all(std::set<std::string>& gaps) const;
  /// Whether it fetched any. What it could not fetch is added to `gaps`.
  bool fetch_needed_packs(store const& records, std::map<std::string, resumed_replay> const& works,
                          std::set<std::string>& gaps);
  void refresh(record_index& index, scope depth);
  void open_records(std::vector<std::string> const& files, std::string const& work,
                    local_history& here) const;
  void warn_once(std::string const& warning);

  fs::path folder_;
  index_cache cache_;
  packed_parts parts_;
  warning_sink warn_;
  std::set<std::string> warned_;
  std::vector<unreadable_file> unreadable_;  // as of the last refresh
};

}  // namespace perflane
