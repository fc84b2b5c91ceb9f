#include "machine/machine_lock.hpp"

#include <fmt/format.h>

#include "support/environment.hpp"
#include "support/error.hpp"

namespace perflane {
namespace {

descriptor open_shared(fs::path const& file) {
  try {
    return open_lock_file(file);
  } catch (std::system_error const& error) {
    throw input_error{fmt::format("{}; set PERFLANE_LOCK to a file's path", error.what())};
  }
}

}  // namespace

fs::path machine_lock_path() {
  // Not TMPDIR, which differs between users and CI jobs.
  auto const chosen = environment("PERFLANE_LOCK");
  return chosen.empty() ? "/tmp/perflane.lock" : chosen;
}

void check_lock_path(fs::path const& file) { open_shared(file); }

machine_lock::machine_lock(fs::path const& file, std::function<void()> const& on_wait)
    : held_{open_shared(file), on_wait} {}

machine_lock lock_machine(std::function<void(std::string const&)> const& notify) {
  auto const file = machine_lock_path();
  return {file, [&] { notify("waiting for another timed run, which holds " + file.string()); }};
}

}  // namespace perflane
