#include "soak/journal.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <fstream>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/json_text.hpp"
#include "store/store.hpp"

namespace perflane::soak {
namespace {

constexpr char const* journal_folder = ".soak";
constexpr char const* journal_extension = ".jsonl";

}  // namespace

journal::journal(descriptor file, fs::path path) : path_{std::move(path)}, file_{std::move(file)} {}

journal::journal(fs::path const& store_folder, json const& head) {
  auto const folder = store_folder / journal_folder;
  make_private_folder(folder);
  std::random_device random;
  auto const draft = folder / fmt::format("{:08x}{:08x}", random(), random());
  file_ = descriptor{::open(draft.c_str(), O_RDWR | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666)};
  if (!file_.is_open() || ::flock(file_.get(), LOCK_EX) != 0) {
    throw_errno("cannot write in " + folder.string());
  }
  // It takes its extension only now that it is locked, or another soak could think it abandoned.
  path_ = fs::path{draft}.replace_extension(journal_extension);
  fs::rename(draft, path_);
  write(json_line(head));
  for (auto const& parent : {folder, store_folder}) {  // So that the names survive too.
    ::fsync(descriptor{::open(parent.c_str(), O_RDONLY | O_CLOEXEC)}.get());
  }
}

std::vector<journal> journal::abandoned(fs::path const& store_folder) {
  std::vector<journal> found;
  std::error_code absent;
  for (auto const& entry : fs::directory_iterator{store_folder / journal_folder, absent}) {
    if (entry.path().extension() != journal_extension) {
      continue;
    }
    descriptor file{::open(entry.path().c_str(), O_RDWR | O_CLOEXEC)};
    // Its soak may have removed it between the opening and the locking.
    if (file.is_open() && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && fs::exists(entry.path())) {
      found.push_back({std::move(file), entry.path()});
    }
  }
  return found;
}

void journal::add(run const& finished) const { write(to_line(finished)); }

void journal::write(std::string const& line) const {
  write_all(file_, line, path_.string());
  if (::fdatasync(file_.get()) != 0) {
    throw_errno("cannot write " + path_.string());
  }
}

journal::contents journal::read() const {
  contents found;
  std::ifstream lines{path_};
  std::string line;
  std::getline(lines, line);
  if (auto head = json::parse(line, nullptr, false); head.is_object()) {
    found.head = std::make_shared<json const>(std::move(head));
  }
  while (std::getline(lines, line)) {
    try {
      found.runs.push_back(parse_run(line));
    } catch (json::exception const&) {
      ++found.broken_lines;
    }
  }
  return found;
}

void journal::remove() const {
  std::error_code left_for_the_next_soak;
  fs::remove(path_, left_for_the_next_soak);
}

}  // namespace perflane::soak
