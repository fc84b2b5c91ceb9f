#include "ci/base_checkout.hpp"

#include <chrono>
#include <vector>

#include <fmt/format.h>

#include "support/error.hpp"
#include "support/process.hpp"
#include "support/text.hpp"

namespace perflane::ci {
namespace {

std::string git_for_base(std::string const& base, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "git");
  auto const ended = run_process(arguments, std::chrono::minutes{30});
  if (!ended.failure.empty()) {
    throw input_error{fmt::format(
        "--base is \"{}\", and git {} {}: {}\nRun this in a git checkout, and give a folder, or a "
        "revision that is fetched as far back as where HEAD left it.",
        base, arguments.at(1), ended.failure, trimmed(ended.errors))};
  }
  return trimmed(ended.output);
}

}  // namespace

base_checkout::base_checkout(std::string const& base, fs::path const& scratch)
    : head_root_{git_for_base(base, {"rev-parse", "--show-toplevel"})} {
  // A branch may share its name with a folder of the project, so only a checkout counts as one.
  if (fs::exists(fs::path{base} / ".git")) {
    root_ = fs::canonical(base);
  } else {
    root_ = fs::absolute(scratch);
    auto const commit = git_for_base(base, {"merge-base", "--end-of-options", "HEAD", base});
    fs::remove_all(root_);
    git_for_base(base, {"worktree", "add", "--force", "--detach", root_, commit});
  }
  folder_ = counterpart(fs::current_path()).value_or(root_);
}

std::optional<fs::path> base_checkout::counterpart(fs::path const& in_head) const {
  auto const inside = fs::weakly_canonical(in_head).lexically_relative(head_root_);
  if (inside.empty() || *inside.begin() == "..") {
    return std::nullopt;
  }
  return inside == "." ? root_ : root_ / inside;
}

}  // namespace perflane::ci
