#include "store/remote/remote_contents.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "store/pack.hpp"
#include "support/text.hpp"

namespace perflane {
namespace {

constexpr std::string_view checkpoint_prefix = "checkpoint";

}  // namespace

std::string checkpoint_path(std::string const& work, std::string const& lane) {
  return fmt::format("{}{}/{}{:.100}.jsonl", packs_folder, work, checkpoint_prefix,
                     lane.empty() ? "" : '_' + safe_file_name(lane));
}

bool is_checkpoint_path(std::string const& path) {
  return fs::path{path}.filename().string().starts_with(checkpoint_prefix);
}

std::string work_of_path(std::string const& path) {
  auto const parts = split(path, '/');
  return path.starts_with(packs_folder) && path.ends_with(".jsonl") && parts.size() == 3 &&
                 !parts[1].starts_with('.')
             ? parts[1]
             : "";
}

remote_contents::remote_contents(mirror& source) {
  for (auto const& [path, blob] : source.files()) {
    if (blob.empty()) {
      continue;
    }
    if (is_record_path(path)) {
      loose.emplace(path, blob);
      loose_blobs.insert(blob);
    } else if (auto const name = work_of_path(path); !name.empty()) {
      (is_checkpoint_path(path) ? works[name].checkpoint_files : works[name].packs)
          .emplace(path, blob);
    }
  }
  if (auto const list = source.files().find(pack_list_path);
      list != source.files().end() && !list->second.empty()) {
    source.read({*list}, [&](auto const&, auto const&, std::string_view bytes) {
      auto text = to_utf8(bytes).value_or(std::string{bytes});
      std::ranges::replace(text, '\r', '\n');
      for (auto const& line : split(text, '\n')) {
        if (auto path = trimmed(line); !work_of_path(path).empty()) {
          listed_packs.insert(std::move(path));
        }
      }
    });
  }
  for (auto const& path : listed_packs) {
    if (auto& work = works[work_of_path(path)]; !work.packs.contains(path)) {
      work.damage = fmt::format(
          "the pack {} is missing from the remote, and the baseline may rest on it. Revert the "
          "commit that removed it, and pull; if it is lost for good, delete its line in {}",
          path, pack_list_path);
    }
  }
}

std::optional<checkpoint> remote_contents::checkpoint_in(std::string const& work,
                                                         std::string_view file_text) const {
  auto point = read_checkpoint(file_text);
  bool const holds =
      point && work_folder(point->work) == work && point->packs == works.at(work).packs &&
      std::ranges::all_of(point->loose,
                          [&](auto const& blob) { return loose_blobs.contains(blob); });
  return holds ? std::move(point) : std::nullopt;
}

}  // namespace perflane
