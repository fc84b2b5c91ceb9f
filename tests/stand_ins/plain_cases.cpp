// A Google Benchmark program that knows nothing of perflane. It reports PLAIN_TIME seconds, or 1.

#include <cstdlib>
#include <fstream>

#include <benchmark/benchmark.h>

namespace {

void scripted_time(benchmark::State& state) {
  char const* const given = std::getenv("PLAIN_TIME");  // NOLINT(concurrency-mt-unsafe)
  while (state.KeepRunning()) {
    state.SetIterationTime(given == nullptr ? 1.0 : std::strtod(given, nullptr));
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
  state.counters["misses"] = 0;
}

void reads_a_file(benchmark::State& state) {
  if (!std::ifstream{"input.txt"}) {
    state.SkipWithError("input.txt is not here");
  }
  while (state.KeepRunning()) {
    state.SetIterationTime(1.0);
  }
}

void crashes(benchmark::State& /*state*/) { std::abort(); }

BENCHMARK(scripted_time)->Name("sum<int(*)[2]>")->Arg(8)->Arg(80)->UseManualTime();
BENCHMARK(reads_a_file)->UseManualTime();
BENCHMARK(crashes);
BENCHMARK(scripted_time)->Name("twin")->Arg(1)->Arg(1)->UseManualTime();

}  // namespace

BENCHMARK_MAIN();
