#include "workloads/llm/decoder_settings.hpp"

#include <fmt/format.h>

#include "ops/dry/dry_backend.hpp"
#include "ops/quantisation.hpp"
#include "support/enum_names.hpp"
#include "workloads/llm/checks.hpp"

namespace perflane::bench {
namespace {

using ops::weight_format;

constexpr enum_names<weight_format, 4> format_names{{"bf16", "int8", "int4", "mxfp4"}};

/// Reads the format of matrices whose rows have these widths.
weight_format read_format(settings& params, char const* key, weight_format fallback,
                          std::initializer_list<std::int64_t> widths) {
  auto const name = params.choice(key, format_names[fallback],
                                  {format_names.all.begin(), format_names.all.end()});
  auto const format = format_names.parse(name).value();
  for (auto const width : widths) {
    if (is_four_bit(format) && width % ops::four_bit_block != 0) {
      params.reject(key, fmt::format("is \"{}\", which needs rows of whole blocks of {}, but this "
                                     "model has rows of {}; write \"int8\"",
                                     name, ops::four_bit_block, width));
    }
  }
  return format;
}

models::weight_types read_weight_types(settings& params, dtype type,
                                       models::decoder_shape const& shape) {
  bool const has_experts = shape.num_experts > 0;
  auto const dense = read_format(params, "weights", weight_format::plain,
                                 {shape.hidden_size, shape.num_heads * shape.head_dim,
                                  has_experts ? 0 : shape.intermediate_size});
  auto const experts =
      read_format(params, "experts", shape.mxfp4_experts ? weight_format::mxfp4 : dense,
                  {shape.hidden_size, shape.intermediate_size});
  if (!has_experts && params.contains("experts") && experts != weight_format::plain) {
    params.reject("experts",
                  fmt::format(R"(is "{}", but this model has no experts; name it as "weights")",
                              format_names[experts]));
  }
  if (shape.mxfp4_experts && experts != weight_format::mxfp4) {
    params.reject("experts", fmt::format("is \"{}\", but this model's are in MXFP4; remove it",
                                         format_names[experts]));
  }
  return {type, dense, experts};
}

}  // namespace

decoder_settings::decoder_settings(workload_config& config, std::string_view default_model)
    : backend{config.params},
      model{models::read_decoder_checkpoint(config, default_model)},
      types{read_weight_types(config.params, backend.type(), model.shape)} {}

void decoder_settings::fit_length(std::int64_t length, settings const& params, std::string_view key,
                                  std::string_view problem, std::string_view remedy) {
  auto& shape = model.shape;
  if (length > shape.max_positions) {
    auto const reason =
        shape.needed_past_max_positions.empty()
            ? fmt::format("the model's context holds {}", shape.max_positions)
            : fmt::format("past {} tokens the model needs {}, which is not implemented",
                          shape.max_positions, shape.needed_past_max_positions);
    params.reject(key, fmt::format("{}, but {}; {}", problem, reason, remedy));
  }
  shape.drop_windows_past(length);
}

void decoder_settings::plan_memory(settings const& params, models::cache_size cache,
                                   rehearsal const& rehearse) {
  models::load_or_reject(params, "model", [&] {
    ops::dry_backend counter;
    ops::context context{counter, ops::dry_backend::unlimited};
    models::decoder const decoder{context, model.shape, *model.weights, types, cache};
    rehearse(context, decoder);
    plan_recomputation(context, decoder);
    memory = context.peak();
  });
}

description decoder_settings::describe() const {
  auto about = backend.describe(memory);
  about.warmups = 0;  // The check has just done the work once.
  model.add_to(about);
  return about;
}

}  // namespace perflane::bench
