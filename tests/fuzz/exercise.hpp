#pragma once

// What the fuzzer and the seeded mutation test both ask of every input.

#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json.hpp>

#include "import/importer.hpp"
#include "record/record_json.hpp"
#include "support/json_text.hpp"

namespace perflane::test {

inline void demand(bool holds, char const* promise) {
  if (!holds) {
    throw std::logic_error{promise};
  }
}

inline void check_import_of(run_result const& result, record const& made) {
  demand(result.stored || !made.eligible, "only a stored record is eligible");
  for (auto const& [name, value] : made.measured.values()) {
    demand(std::isfinite(value), "values are finite");
  }
  // As the store would write it and read it back.
  known_runs known;
  known.add(parse_record({json::parse(to_text(to_json(made))), "the stored record"}));
  demand(known.holds(made, result), "a second import adds nothing");
}

/// Imports `bytes`, and gives whether they were accepted. Refusing them is as good, provided that
/// the message names the file. Anything else throws.
inline bool exercise_import(std::string_view bytes) {
  std::string const name = "/nonexistent/input";
  std::vector<run_result> results;
  try {
    results = parse_results(bytes, name, origin_of_imports({}), [](std::string const&) {});
  } catch (input_error const& error) {
    demand(std::string_view{error.what()}.starts_with(name), "a refusal names the file");
    return false;
  }
  for (auto const& result : results) {
    check_import_of(result, imported_record(result));
  }
  return true;
}

}  // namespace perflane::test
