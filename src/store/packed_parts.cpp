#include "store/packed_parts.hpp"

#include <fmt/format.h>

#include "store/store.hpp"
#include "support/atomic_file.hpp"
#include "support/json_text.hpp"

namespace perflane {
namespace {

constexpr char const* part_extension = ".part";
constexpr char const* records_extension = ".jsonl";

std::string contents_if_readable(fs::path const& file) {
  try {
    return read_file(file, std::string::npos);
  } catch (input_error const&) {
    return {};
  }
}

std::vector<fs::path> files_in(fs::path const& folder) {
  std::error_code absent;
  return {fs::directory_iterator{folder, absent}, fs::directory_iterator{}};
}

}  // namespace

packed_parts::packed_parts(fs::path const& store_folder)
    : store_folder_{store_folder},
      extent_file_{store_folder / "history.partial"},
      folder_{store_folder / ".packed"} {}

std::optional<file_lock> packed_parts::lock() const {
  try {
    if (fs::exists(store_folder_)) {
      make_private_folder(store_folder_ / ".index");
      return file_lock{open_lock_file(store_folder_ / ".index/pull-lock")};
    }
  } catch (std::system_error const&) {
    // No pull can change a store that cannot be written.
  }
  return std::nullopt;
}

store_extent packed_parts::extent() const {
  if (!fs::exists(extent_file_) && !fs::exists(folder_)) {
    return {};
  }
  try {
    auto const fields = json::parse(contents_if_readable(extent_file_));
    return {fields.at("commit").get<std::string>(), fields.at("is_unfinished").get<bool>(),
            fields.at("packed_works").get<std::set<std::string>>()};
  } catch (json::exception const&) {
    store_extent guessed{.is_unfinished = true};
    for (auto const& file : files_in(folder_)) {
      if (file.extension() == part_extension) {
        guessed.packed_works.insert(file.stem());
      }
    }
    return guessed;
  }
}

void packed_parts::set_extent(store_extent const& extent) const {
  if (extent.packed_works.empty()) {
    fs::remove_all(folder_);
  } else if (!extent.is_unfinished) {
    flush_disk_of(store_folder_);
  }
  if (extent.packed_works.empty() && !extent.is_unfinished) {
    fs::remove(extent_file_);
    return;
  }
  atomic_file{extent_file_, to_text({{"commit", extent.commit},
                                     {"is_unfinished", extent.is_unfinished},
                                     {"packed_works", extent.packed_works}})}
      .replace(extent_file_);
  for (auto const& file : files_in(folder_)) {
    if (file.has_extension() && !extent.packed_works.contains(file.stem())) {
      fs::remove(file);
    }
  }
}

std::string packed_parts::about_unfinished_pull() const {
  return fmt::format(
      "a pull has not finished, so the store may lack records. Run `perflane pull` again; {}",
      last_resort());
}

std::string packed_parts::last_resort() const {
  return fmt::format("if the remote is lost for good, delete {} and {}", extent_file_.string(),
                     folder_.string());
}

std::optional<packed_part> packed_parts::read(std::string const& work,
                                              store_extent const& extent) const {
  if (!extent.packed_works.contains(work)) {
    return std::nullopt;
  }
  auto const file = folder_ / (work + part_extension);
  auto const bytes = contents_if_readable(file);
  auto const heading = checkpoint_format() + '\n';
  if (packed_part part; bytes.starts_with(heading) &&
                        decode_packed_part(std::string_view{bytes}.substr(heading.size()), part) &&
                        part.commit == extent.commit) {
    return part;
  }
  return packed_part{.damage =
                         fmt::format("{}, which stands for packed records, is missing, damaged "
                                     "or out of date. `perflane pull` renews it",
                                     file.string())};
}

std::string packed_parts::records_of(std::string const& work) const {
  return contents_if_readable(folder_ / (work + records_extension));
}

void packed_parts::write(std::string const& work, packed_part const& part,
                         std::string_view records) const {
  make_private_folder(folder_);
  auto const put = [&](char const* extension, std::string_view bytes) {
    if (auto const file = folder_ / (work + extension); bytes != contents_if_readable(file)) {
      atomic_file{file, bytes, atomic_file::flush::later}.replace(file);
    }
  };
  put(records_extension, records);
  put(part_extension, checkpoint_format() + '\n' + encode_packed_part(part));
}

}  // namespace perflane
