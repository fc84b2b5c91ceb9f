#include "support/files.hpp"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "support/atomic_file.hpp"
#include "support/error.hpp"
#include "support/text.hpp"

namespace perflane {

std::string read_file(fs::path const& file, std::size_t max_bytes) {
  auto const unreadable = [&] {
    return input_error{fmt::format("{}: cannot be read: {}", file.string(),
                                   std::generic_category().message(errno))};
  };
  descriptor const source{::open(file.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!source.is_open()) {
    throw unreadable();
  }
  std::string bytes;
  std::array<char, 16384> block{};
  while (auto const count = ::read(source.get(), block.data(), block.size())) {
    if (count < 0) {
      throw unreadable();
    }
    bytes.append(block.data(), static_cast<std::size_t>(count));
    if (bytes.size() > max_bytes) {
      throw input_error{fmt::format("{}: is larger than the limit of {} KiB; split or shorten it",
                                    file.string(), max_bytes >> 10U)};
    }
  }
  return bytes;
}

std::string read_system_file(fs::path const& file) {
  try {
    return trimmed(read_file(file, std::size_t{16} << 20U));
  } catch (input_error const&) {
    return {};
  }
}

void write_all(descriptor const& target, std::string_view bytes, std::string const& name) {
  while (!bytes.empty()) {
    auto const count = ::write(target.get(), bytes.data(), bytes.size());
    if (count < 0) {
      throw_errno("cannot write " + name);
    }
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

bool create_atomically(fs::path const& file, std::string_view bytes) {
  return atomic_file{file, bytes}.publish_as(file);
}

void write_output(fs::path const& file, std::string_view bytes) {
  try {
    // A rename would put a plain file in the place of a link, a pipe or /dev/stdout.
    if (auto const found = fs::symlink_status(file); exists(found) && !is_regular_file(found)) {
      descriptor const target{::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)};
      if (!target.is_open()) {
        throw_errno("cannot open it");
      }
      write_all(target, bytes, file.string());
    } else {
      atomic_file{fs::absolute(file), bytes}.replace(file);
    }
  } catch (std::system_error const& error) {
    throw input_error{
        fmt::format("{}: cannot be written: {}", file.string(), error.code().message())};
  }
}

std::vector<fs::path> find_files(fs::path const& folder, std::set<std::string> const& extensions) {
  std::vector<fs::path> files;
  std::set<fs::path> entered{fs::canonical(folder)};  // Links may loop, or lead to one place twice.
  constexpr auto follow_links = fs::directory_options::follow_directory_symlink;
  for (fs::recursive_directory_iterator entry{folder, follow_links}, end; entry != end; ++entry) {
    auto const name = entry->path().filename();
    std::error_code unreachable;
    if (name.native().starts_with('.') ||
        (entry->is_directory(unreachable) && !entered.insert(fs::canonical(*entry)).second)) {
      entry.disable_recursion_pending();
    } else if (extensions.contains(lower_case(name.extension().native())) &&
               (entry->is_regular_file() || !entry->exists())) {
      files.push_back(entry->path());  // A dangling link stays, so that its reader reports it.
    }
  }
  std::ranges::sort(files);
  return files;
}

fs::path install_root() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

}  // namespace perflane
