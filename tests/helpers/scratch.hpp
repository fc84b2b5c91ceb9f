#pragma once

// A folder and environment variables that last for one test.

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace perflane::test {

class scratch_folder {
 public:
  scratch_folder() {
    // The blank and the quote keep every test honest about paths.
    auto pattern = (std::filesystem::temp_directory_path() / "perflane's test XXXXXX").string();
    if (::mkdtemp(pattern.data()) == nullptr) {
      throw std::runtime_error{"cannot make " + pattern};
    }
    path_ = pattern;
  }
  scratch_folder(scratch_folder const&) = delete;
  scratch_folder& operator=(scratch_folder const&) = delete;
  ~scratch_folder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::filesystem::path const& path() const { return path_; }
  [[nodiscard]] std::string operator/(std::string_view name) const { return path_ / name; }

  // NOLINTNEXTLINE(modernize-use-nodiscard): the path is a convenience.
  std::string write(std::string_view name, std::string_view bytes) const {
    auto const file = path_ / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream{file, std::ios::binary} << bytes;
    return file;
  }

 private:
  std::filesystem::path path_;
};

class scoped_variable {
 public:
  scoped_variable(std::string name, std::optional<std::string> const& value)
      : name_{std::move(name)} {
    if (char const* const before = std::getenv(name_.c_str())) {
      before_ = before;
    }
    assign(value);
  }
  scoped_variable(scoped_variable const&) = delete;
  scoped_variable& operator=(scoped_variable const&) = delete;
  ~scoped_variable() { assign(before_); }

 private:
  void assign(std::optional<std::string> const& value) const {
    value ? ::setenv(name_.c_str(), value->c_str(), 1) : ::unsetenv(name_.c_str());
  }

  std::string name_;
  std::optional<std::string> before_;
};

}  // namespace perflane::test
