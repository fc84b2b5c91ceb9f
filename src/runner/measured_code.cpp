#include "runner/measured_code.hpp"

#include <fmt/format.h>

#include "record/git_state.hpp"
#include "runner/catalog.hpp"
#include "support/environment.hpp"

namespace perflane {
namespace {

struct build_stamp {
  std::string commit;
  bool is_dirty = false;
  std::string source;
};

/// Nothing if the program has no stamp, or was linked again since.
std::optional<build_stamp> stamp_of(fs::path const& program) {
  auto const file = program.parent_path() / fmt::format(".{}.commit", program.filename().string());
  auto const lines = split(read_system_file(file), '\n');
  if (std::error_code gone; program.empty() || lines.size() != 3 ||
                            fs::last_write_time(file, gone) < fs::last_write_time(program, gone)) {
    return std::nullopt;
  }
  return build_stamp{lines[0], lines[1] == "dirty", lines[2]};
}

/// The checkout of a benchmark that has no stamp; empty if it has nothing to do with any.
std::string checkout_of_config(benchmark const& item, std::string const& working_checkout) {
  auto const config = fs::weakly_canonical(fs::absolute(item.config.file));
  if (config.string().starts_with((install_root() / shipped_configs_folder / "").string())) {
    return "";  // Only installed configs lie there. A build has a link to its source's.
  }
  auto const top = top_of_checkout(config.parent_path());
  bool const is_installed =
      item.workload.program_file.parent_path() == install_root() / worker_folder;
  return top.empty() && !is_installed ? working_checkout : top;
}

}  // namespace

provenance origin_of_code(benchmark const& item, provenance origin) {
  auto const built = stamp_of(item.workload.program_file);
  auto const working = top_of_checkout(".");
  auto const source = built ? top_of_checkout(built->source) : checkout_of_config(item, working);
  if (source != working) {
    // A CI job is about its own commit, whatever it runs.
    if (environment("GITHUB_ACTIONS") == "true" || !environment("BUILDKITE_COMMIT").empty()) {
      return origin;
    }
    auto const there = source.empty() ? provenance{} : read_checkout(source);
    for (auto const member : {&provenance::commit, &provenance::commit_subject, &provenance::branch,
                              &provenance::repository_url}) {
      origin.*member = there.*member;
    }
    origin.commit_is_dirty = there.commit_is_dirty;
  }
  if (built) {
    // Configs are read as they are now, so changes since the build count too.
    origin.commit_is_dirty = origin.commit_is_dirty || built->is_dirty;
    if (built->commit != origin.commit && built->commit != read_checkout(built->source).commit) {
      set_commit(origin, built->commit, built->source);
    }
  }
  return origin;
}

}  // namespace perflane
