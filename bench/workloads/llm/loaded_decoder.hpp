#pragma once

#include <memory>

#include <perflane/checks.hpp>

#include "workloads/llm/checks.hpp"
#include "workloads/llm/decoder_settings.hpp"

namespace perflane::bench {

/// A config's decoder on its back end, with poison in the cache and in all free memory.
struct loaded_decoder {
  loaded_decoder(decoder_settings const& asked, models::cache_size cache)
      : miniature{check_miniature(*asked.backend.open_untuned(), asked.model.shape, asked.types,
                                  cache)},
        backend{asked.backend.open()},
        context{*backend, asked.memory},
        model{poisoned_context(), asked.model.shape, *asked.model.weights, asked.types, cache} {}
  loaded_decoder(loaded_decoder const&) = delete;
  loaded_decoder& operator=(loaded_decoder const&) = delete;
  ~loaded_decoder() = default;

  void poison_free_memory() const { backend->fill_bytes(context.device.unused(), poison_byte); }

  output_check miniature;  ///< First, so that its memory is free again before the model's is taken.
  std::unique_ptr<ops::backend> backend;
  ops::context context;
  models::decoder model;

 private:
  ops::context& poisoned_context() {
    poison_free_memory();
    return context;
  }
};

}  // namespace perflane::bench
