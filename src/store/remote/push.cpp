#include <algorithm>
#include <random>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "store/damage.hpp"
#include "store/remote/packing.hpp"
#include "store/remote/remote_history.hpp"
#include "support/environment.hpp"

namespace perflane {
namespace {

/// Each lost race means that another lane got through, so this many lanes can push at once.
constexpr int max_push_tries = 24;
/// Failures in a row with nobody getting through: the remote refuses us.
constexpr int max_idle_tries = 3;

using outgoing_records = std::map<std::string, record_summary>;  // by blob

/// Drops what the remote has held, and batches that would rival a baseline there. Only a pull can
/// tell those.
void drop_unwanted(outgoing_records& outgoing, store const& records, mirror& target,
                   notice_sink const& notify) {
  std::erase_if(outgoing,
                [&](auto const& entry) { return target.past_objects().contains(entry.first); });
  if (std::ranges::any_of(outgoing, [](auto const& entry) { return entry.second.is_anchor; })) {
    remote_history{records, target}.pull(pull_extent::for_verdicts, notify);
    std::erase_if(outgoing, [&](auto const& entry) {
      return !fs::exists(records.folder() / entry.second.file);
    });
  }
}

/// Gives their bytes to the mirror, and drops any that no remote would take.
void stage(outgoing_records& outgoing, store const& records, mirror const& target,
           notice_sink const& notify) {
  std::vector<std::string> batch;
  std::size_t batch_bytes = 0;
  std::erase_if(outgoing, [&](auto const& entry) {
    try {
      if (entry.second.eligible) {  // A damaged one would fail the whole team's gate.
        std::ignore = read_baseline_record(records.folder() / entry.second.file);
      }
      batch.push_back(read_file(records.folder() / entry.second.file, max_remote_file_bytes));
    } catch (input_error const& error) {
      notify(fmt::format("not pushed: {}", error.what()));
      return true;
    }
    if ((batch_bytes += batch.back().size()) > transfer_batch_bytes) {
      target.add_blobs(std::exchange(batch, {}));
      batch_bytes = 0;
    }
    return false;
  });
  target.add_blobs(batch);
}

blobs_by_path free_paths(outgoing_records const& outgoing, mirror const& target) {
  auto const& taken = target.files();
  blobs_by_path blobs;
  for (auto const& [blob, run] : outgoing) {
    blobs.emplace(taken.contains(run.file) ? name_with_blob(run.file, blob) : run.file, blob);
  }
  return blobs;
}

/// Such as "Add 42 records: gb10, scheduled_main, 0a1b2c3d".
std::string commit_message(outgoing_records const& outgoing) {
  auto const& first = outgoing.begin()->second;
  std::vector<std::string> shared;
  for (auto const field :
       {&record_summary::lane, &record_summary::run_source, &record_summary::commit}) {
    auto const agrees = [&](auto const& entry) { return entry.second.*field == first.*field; };
    if (!(first.*field).empty() && std::ranges::all_of(outgoing, agrees)) {
      shared.push_back(safe_file_name(first.*field).substr(0, 40));
    }
  }
  return fmt::format("Add {} record{}{}{}\n", outgoing.size(), outgoing.size() == 1 ? "" : "s",
                     shared.empty() ? "" : ": ", fmt::join(shared, ", "));
}

/// At random, so that lanes which met do not meet again.
void back_off(int tries) {
  std::random_device random;
  std::uniform_int_distribution milliseconds{0, 200 * std::min(tries, 10)};
  std::this_thread::sleep_for(std::chrono::milliseconds{milliseconds(random)});
}

void send(outgoing_records outgoing, store const& records, mirror& target,
          notice_sink const& notify) {
  for (int tries = 1, idle = 0; !outgoing.empty(); ++tries) {
    try {
      target.push(free_paths(outgoing, target), commit_message(outgoing));
      return;
    } catch (remote_error const& error) {
      back_off(tries);
      idle = target.fetch() ? 0 : idle + 1;
      // The commit may have landed with only the answer lost, or another's seeds have come first.
      drop_unwanted(outgoing, records, target, notify);
      if (!outgoing.empty() && (tries == max_push_tries || idle == max_idle_tries)) {
        throw remote_error{fmt::format("after {} tries, {}", tries, error.what())};
      }
    }
  }
}

}  // namespace

upload_policy chosen_upload_policy(upload_policy if_unset) {
  auto const word = environment("PERF_UPLOAD_POLICY");
  auto const policy = word.empty() ? if_unset : upload_policy_names.parse(lower_case(word));
  if (!policy) {
    throw input_error{
        fmt::format("PERF_UPLOAD_POLICY is \"{}\"; set it to never, pass or always", word)};
  }
  return *policy;
}

push_result push_records(store const& records, remote_address const& remote, upload_policy policy,
                         notice_sink const& notify) {
  if (policy == upload_policy::never) {
    return {};
  }
  if (remote.is_hugging_face() && remote.token.empty()) {
    throw remote_error{fmt::format(
        "pushing to {} takes a token; set HF_TOKEN to one that may write there", remote.name)};
  }
  auto const kept_loose = chosen_loose_records();
  mirror target{records.folder(), remote};
  target.fetch();
  auto const unshared = remote_history{records, target}.unshared();
  auto outgoing = unshared;
  drop_unwanted(outgoing, records, target, notify);
  // A remote that is full takes nothing more until it is packed.
  bool const packs_first = is_due_for_packing(target, kept_loose);
  if (packs_first) {
    pack_remote(target, kept_loose, notify);
    target.fetch();
    drop_unwanted(outgoing, records, target, notify);
  }
  auto const held_back = std::erase_if(outgoing, [&](auto const& entry) {
    return policy == upload_policy::pass && !is_success(entry.second.status);
  });
  stage(outgoing, records, target, notify);
  send(outgoing, records, target, notify);
  if (!packs_first || !outgoing.empty()) {
    pack_remote(target, kept_loose, notify);
  }
  auto const was_overtaken = [&](auto const& entry) {
    auto const& [blob, run] = entry;
    return run.is_anchor && !run.is_seed && !target.past_objects().contains(blob) &&
           !fs::exists(records.folder() / run.file);
  };
  return {.pushed = outgoing.size(),
          .held_back = held_back,
          .lost_an_accept = std::ranges::any_of(unshared, was_overtaken)};
}

}  // namespace perflane
