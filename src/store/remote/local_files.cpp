#include "store/remote/local_files.hpp"

#include <fmt/format.h>

#include "store/remote/git.hpp"

namespace perflane {

std::map<std::string, record_summary> records_by_blob(store const& records) {
  std::map<std::string, record_summary> found;
  records.for_each([&](record_summary const& run) {
    // The index has read it, so it is within the limit of a record.
    auto const bytes = read_file(records.folder() / run.file, std::string::npos);
    found.try_emplace(git_blob_id(bytes), record_summary{.file = run.file,
                                                         .status = run.status,
                                                         .lane = run.lane,
                                                         .run_source = run.run_source,
                                                         .commit = run.commit});
  });
  return found;
}

std::string name_with_blob(std::string const& path, std::string const& blob) {
  return fmt::format("{}_{:.12}.json", path.substr(0, path.rfind('.')), blob);
}

}  // namespace perflane
