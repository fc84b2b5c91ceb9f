#include "ab/moved_paths.hpp"

#include <unistd.h>

#include <cstdlib>

namespace perflane {

std::optional<fs::path> place_under(fs::path const& root, fs::path const& path) {
  auto const way = fs::weakly_canonical(fs::absolute(path))
                       .lexically_relative(fs::weakly_canonical(fs::absolute(root)));
  return way.empty() || *way.begin() == ".." ? std::nullopt : std::optional{way};
}

std::string with_paths_moved(std::string text, fs::path const& from, fs::path const& to,
                             std::function<bool(fs::path const&)> const& is_moved) {
  auto const& old_root = from.native();
  auto const& new_root = to.native();
  for (auto at = text.find(old_root); at != std::string::npos; at = text.find(old_root, at + 1)) {
    auto const end = at + old_root.size();
    auto const rest = text.substr(end, text.find_first_of(" ,:;\"'", end) - end);
    if ((rest.empty() || rest.front() == '/') && is_moved(new_root + rest)) {
      text.replace(at, old_root.size(), new_root);
      at += new_root.size() - 1;
    }
  }
  return text;
}

std::string with_paths_moved(std::string text, fs::path const& from, fs::path const& to) {
  return with_paths_moved(std::move(text), from, to, [](fs::path const& path) {
    std::error_code no_path;
    return fs::exists(path, no_path);
  });
}

variable_values variables_moved(fs::path const& from, fs::path const& to) {
  variable_values changed;
  for (auto* const* entry = ::environ; *entry != nullptr; ++entry) {
    std::string const text{*entry};
    auto const equals = text.find('=');
    if (auto const moved = with_paths_moved(text, from, to);
        moved != text && !text.starts_with("PERFLANE_")) {
      changed[text.substr(0, equals)] = moved.substr(equals + 1);
    }
  }
  return changed;
}

// NOLINTBEGIN(concurrency-mt-unsafe): the class asks that no other thread be running.
scoped_variables::scoped_variables(variable_values const& values) {
  for (auto const& [name, value] : values) {
    auto const* const old = std::getenv(name.c_str());
    before_[name] = old == nullptr ? std::nullopt : std::optional<std::string>{old};
    ::setenv(name.c_str(), value.c_str(), 1);
  }
}

scoped_variables::~scoped_variables() {
  for (auto const& [name, value] : before_) {
    value ? ::setenv(name.c_str(), value->c_str(), 1) : ::unsetenv(name.c_str());
  }
}
// NOLINTEND(concurrency-mt-unsafe)

}  // namespace perflane
