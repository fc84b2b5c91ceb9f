#include <memory>

#include <fmt/format.h>

#include "cli/common.hpp"
#include "store/remote/git.hpp"
#include "store/remote/sync.hpp"
#include "support/environment.hpp"
#include "support/json_text.hpp"

namespace perflane::cli {
namespace {

remote_address chosen_remote(std::string const& option) {
  return parse_remote(option.empty() ? environment("PERFLANE_REMOTE") : option);
}

exit_status pull(options const& given, remote_address const& remote, bool only_recent) {
  auto const pulled =
      pull_records({store_folder(given), tell}, remote, tell,
                   only_recent ? pull_extent::for_verdicts : pull_extent::everything);
  fmt::print("{}", given.as_json ? to_text({{"remote", remote.name}, {"pulled", pulled}})
                                 : printable(fmt::format("Pulled {} new record(s) from {}.\n",
                                                         pulled, remote.name)));
  return exit_status::passed;
}

exit_status push(options const& given, remote_address const& remote) {
  // Whoever types `push` means it, so FastVideo's default of `never` would only surprise.
  auto const policy = chosen_upload_policy(upload_policy::always);
  push_result done;
  try {
    done = push_records({store_folder(given), tell}, remote, policy, tell);
  } catch (remote_error const& error) {
    throw remote_error{fmt::format("{}\nThe records stay in {}, and the next push sends them.",
                                   error.what(), store_folder(given).string())};
  }
  if (given.as_json) {
    fmt::print("{}", to_text({{"remote", remote.name},
                              {"policy", upload_policy_names[policy]},
                              {"pushed", done.pushed},
                              {"held_back", done.held_back}}));
  } else if (policy == upload_policy::never) {
    fmt::print("Pushed nothing, since PERF_UPLOAD_POLICY is never.\n");
  } else {
    fmt::print("Pushed {} new record(s) to {}.\n", done.pushed, printable(remote.name));
    if (done.held_back > 0) {
      fmt::print("Kept {} failed one(s) here, since PERF_UPLOAD_POLICY is pass.\n", done.held_back);
    }
  }
  return done.lost_an_accept ? exit_status::gate_failed : exit_status::passed;
}

void declare_pull_and_push(command_line& line) {
  auto const remote = std::make_shared<std::string>();
  auto const only_recent = std::make_shared<bool>(false);
  auto& pulling = line.add_verb(
      "pull", "Add the remote's new records to the store", "pull --remote hf://datasets/OWNER/NAME",
      [=](options const& given) { return pull(given, chosen_remote(*remote), *only_recent); });
  pulling.add_flag("--recent", *only_recent, "Leave packed records until a verdict needs them");
  auto& pushing =
      line.add_verb("push", "Add the store's new records to the remote, in one commit",
                    "push --remote git@example.com:team/perf-history.git",
                    [=](options const& given) { return push(given, chosen_remote(*remote)); });
  for (auto* const verb : {&pulling, &pushing}) {
    verb->add_option("--remote", *remote,
                     "A git URL or path, or hf://datasets/OWNER/NAME; by default PERFLANE_REMOTE")
        ->type_name("URL");
  }
}

verb_registration const remote_verbs{topic::history, 2, declare_pull_and_push};

}  // namespace
}  // namespace perflane::cli
