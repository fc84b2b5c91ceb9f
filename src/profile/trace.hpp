#pragma once

// What one profiled run did, moment by moment. Its processes leave files in the folder that
// PERFLANE_TRACE_FOLDER names: PID.cupti from the CUPTI library, and PID.samples from a worker.
// Times in them are nanoseconds of the monotonic clock, and each line is one of these:
//
//     kernel START END DEVICE STREAM LOCAL_BYTES REGISTERS MANGLED_NAME
//     copy START END DEVICE STREAM BYTES 0 NAME
//     timed FROM UNTIL DURATION
//     problem WORDS
//     end                                 the last line of a whole PID.cupti

#include <cstdint>
#include <istream>
#include <map>
#include <stdexcept>

#include "record/profile.hpp"
#include "support/files.hpp"

namespace perflane {

/// Thrown when no sound profile can be had. It never changes a verdict.
class profiling_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One launch of a kernel, one copy, or one of perf's samples.
struct activity {
  activity_kind kind = activity_kind::kernel;
  std::size_t name = 0;  ///< An index into trace::names.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  std::int64_t device = 0;
  std::int64_t stream = 0;  ///< On the host, the thread.
  std::int64_t bytes = 0;   ///< Of a copy, or of each of a kernel's threads' local memory.
  int registers = 0;
};

/// Work that a program timed. It began and ended within the bounds, and took `duration_ns`.
struct timed_region {
  std::int64_t from_ns = 0;
  std::int64_t until_ns = 0;
  std::int64_t duration_ns = 0;
};

class trace {
 public:
  std::vector<std::string> names;  ///< Readable ones, each once.
  std::vector<activity> activities;
  std::vector<timed_region> timed;

  /// Adds the files of a trace folder. Throws profiling_error if they are not the whole story.
  void read_folder(fs::path const& folder);
  /// Adds the lines of `perf script`: "TID SECONDS: PERIOD ADDRESS SYMBOL (FILE)". With no timed
  /// region so far, the program's whole life becomes one.
  void read_perf_script(std::istream& lines);

  /// Drops the activities that began outside the timed regions, if there are any such regions, and
  /// puts the rest in the order of their starts.
  void keep_timed_part();

 private:
  void read_file_of_process(fs::path const& file);
  std::size_t index_of(std::string const& raw_name);

  std::map<std::string, std::size_t> indices_;  // By raw name.
};

/// Writes a run's first 200,000 activities as a timeline that Perfetto opens. Throws input_error.
void write_timeline(trace const& run, fs::path const& file);

/// A kernel's or function's name as people write it: demangled, without its parameters, lambdas or
/// the namespaces of its template's arguments, and cut to a line.
[[nodiscard]] std::string readable_name(std::string const& symbol);

}  // namespace perflane
