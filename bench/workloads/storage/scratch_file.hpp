#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "support/files.hpp"

namespace perflane::bench::storage {

/// A file without a name, so that the kernel frees it however the process ends. Failures throw
/// std::system_error.
class scratch_file {
 public:
  scratch_file(fs::path const& folder, bool direct);

  [[nodiscard]] int number() const noexcept { return file_.get(); }

  /// "the scratch file in FOLDER", for messages.
  [[nodiscard]] std::string const& name() const noexcept { return name_; }

  void allocate(std::uint64_t bytes) const;
  void append(std::string_view bytes) const { write_all(file_, bytes, name_); }
  void empty() const;
  void sync() const;

  /// Takes this file's pages, and no other's, out of the page cache.
  void evict() const;
  void advise(int advice) const;

  /// Whether the page cache holds more than 1% of it. Direct requests leave nothing there, unless
  /// the file system only pretends to take them.
  [[nodiscard]] bool is_cached() const;

 private:
  descriptor file_;
  std::string name_;
};

}  // namespace perflane::bench::storage
