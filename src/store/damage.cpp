#include "store/damage.hpp"

#include <cctype>
#include <fstream>

#include <fmt/format.h>

#include "record/record_json.hpp"
#include "store/store.hpp"

namespace perflane {
namespace {

constexpr std::string_view batch_prefix = "baseline-";

std::string without_blanks(std::string text) {
  std::erase_if(text, [](unsigned char letter) { return std::isspace(letter) != 0; });
  return text;
}

/// The start of what can still be read of a file, without blanks.
std::string remains_of(fs::path const& file) {
  std::string bytes(std::size_t{1} << 20U, '\0');
  std::ifstream stream{file, std::ios::binary};
  bytes.resize(stream.read(bytes.data(), std::ssize(bytes)).gcount());
  return without_blanks(bytes);
}

}  // namespace

fs::path benchmark_folder(std::string const& benchmark_id) {
  return safe_file_name(benchmark_id).substr(0, 200);
}

std::string batch_folder(std::string const& batch) {
  return fmt::format("{}{:.64}", batch_prefix, safe_file_name(batch));
}

record read_baseline_record(fs::path const& file) {
  return as_baseline_record(read_record(file), file);
}

record as_baseline_record(record read, std::string const& name) {
  if (read.eligible && !read.is_fastvideo) {
    require_well_formed(read, name);
    if (read.measured.values().empty()) {
      throw input_error{name + ": holds no measurement"};
    }
  }
  return read;
}

std::string as_damage(std::string const& problem) {
  return fmt::format(
      "a record that the baseline may rest on cannot be read ({}). `perflane pull` restores it "
      "from a remote; if it is lost for good, delete it",
      problem);
}

std::string damage_to(std::string const& benchmark_id, history_replay::lineage const* in_force,
                      std::span<unreadable_file const> unreadable, record_index& index,
                      fs::path const& root) {
  for (auto const& [file, problem] : unreadable) {
    auto const says = [remains = remains_of(root / file)](std::string const& text) {
      return remains.find(without_blanks(text)) != std::string::npos;
    };
    if (*file.begin() != benchmark_folder(benchmark_id) &&
        !says(fmt::format(R"("model_id":"{}")", benchmark_id))) {
      continue;
    }
    auto const folder = file.parent_path().filename().string();
    bool const has_baseline = in_force != nullptr && in_force->has_values;
    // A batch that has records left, and is not in force, is an older one or another machine's.
    bool const matters = folder.starts_with(batch_prefix)
                             ? !has_baseline || folder == batch_folder(in_force->batch) ||
                                   !index.has_records_in(file.parent_path())
                             : says(R"("baseline_eligible":true)") ||
                                   (!has_baseline && !says(R"("baseline_eligible":false)"));
    if (matters) {
      return as_damage(problem);
    }
  }
  if (in_force != nullptr && in_force->missing_anchors > 0) {
    return fmt::format(
        "the baseline in {} lacks {} of its records. `perflane pull` restores them from a remote; "
        "if they are lost for good, run `perflane baseline withdraw` with this benchmark's id",
        (root / in_force->newest.file).parent_path().string(), in_force->missing_anchors);
  }
  return {};
}

}  // namespace perflane
