// Training on the reference back end, against what PyTorch and peft computed from the same weights
// and samples (saved/save_outputs.py), and against itself.

#include "models/training/trainer.hpp"

#include <gmock/gmock.h>

#include <perflane/checks.hpp>

#include "models/weights/safetensors.hpp"
#include "ops/agreement.hpp"
#include "ops/reference/reference_backend.hpp"
#include "workloads/finetune/conversations.hpp"

namespace perflane::models {
namespace {

constexpr std::int64_t saved_steps = 10;

/// The parameter is a family and a method, such as "phi-lora".
class saved_training : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    device.fill_bytes(memory.device.unused(), poison_byte);
    if (GetParam().ends_with("full")) {
      recipe.method = finetune_method::full;
      recipe.optimizer.scales_loss = true;
      recipe.first_loss_scale = 65536;
    } else if (GetParam().ends_with("qlora")) {
      recipe.method = finetune_method::qlora;
    }
  }

  [[nodiscard]] trainer make(sample_source const& samples = bench::conversations(61, 14)) {
    return {memory, shape, {&base, &adapters}, recipe, saved_steps, samples};
  }

  [[nodiscard]] std::vector<std::vector<float>> first_gradients() {
    auto student = make();
    student.add_gradients(0);
    std::vector<std::vector<float>> gradients;
    for (auto const& weight : student.weights().trained()) {
      gradients.push_back(memory.values_of(student.weights().gradient_of(weight)));
      for (float& value : gradients.back()) {
        value /= recipe.first_loss_scale;
      }
    }
    return gradients;
  }

  /// The weights, and what the optimizer remembers of them, as bits.
  [[nodiscard]] static std::uint64_t digest(parameters const& weights) {
    auto const& state = weights.state();
    std::uint64_t sum = 0;
    for (auto const& vector :
         {state.weights, state.exp_avg, state.exp_avg_sq, state.cast_weights}) {
      sum += digest_of({vector.data<std::byte>(), vector.bytes()});
    }
    return sum;
  }

  std::string family = GetParam().substr(0, 3);
  decoder_shape shape =
      read_decoder_shape(model_config{DECODERS_SAVED "/" + family + "/config.json"});
  safetensors base{DECODERS_SAVED "/" + family};
  safetensors adapters{TRAINING_SAVED "/" + family + "-adapters.safetensors"};
  safetensors saved{TRAINING_SAVED "/" + GetParam() + ".safetensors"};
  training_recipe recipe{.type = dtype::fp32,
                         .batch = 2,
                         .tokens = 14,
                         .accumulation = 2,
                         .rank = 4,
                         .alpha = 6,
                         .optimizer = {.learning_rate = 2e-3F}};
  ops::reference_backend device;
  ops::context memory{device, {.device_bytes = 8 << 20, .host_bytes = 1 << 20}};
};

TEST_P(saved_training, every_gradient_matches) {
  // The saved gradients have their weights' names, so loading them as weights lays them out alike.
  bool const full = recipe.method == finetune_method::full;
  parameters const expected{memory, shape, {full ? &saved : &base, &saved}, recipe};
  auto const tensors = expected.trained();
  auto const actual = first_gradients();
  EXPECT_EQ(tensors.size(), full ? (family == "phi" ? 25 : 28) : 8);
  for (std::size_t i = 0; i < tensors.size(); ++i) {
    auto const values = memory.values_of(tensors[i]);
    EXPECT_LE(ops::relative_error(actual[i], values), 1e-4) << i << ' ' << tensors[i].text();
    EXPECT_THAT(actual[i], testing::Pointwise(testing::FloatNear(1e-4F), values)) << i;
  }
}

TEST_P(saved_training, ten_losses_match_and_do_so_again) {
  auto student = make();
  student.capture_passes();
  auto const losses = student.train(saved_steps).losses;
  EXPECT_THAT(losses,
              testing::Pointwise(testing::FloatNear(1e-4F), memory.values_of(saved.at("losses"))));
  EXPECT_EQ(student.train(saved_steps).losses, losses);
}

TEST_P(saved_training, four_batches_accumulate_to_one_large_batch) {
  auto const with = [&](std::int64_t batch, std::int64_t accumulation) {
    recipe.batch = batch;
    recipe.accumulation = accumulation;
    return std::pair{first_gradients(), make().train(3).losses};
  };
  auto const [summed, losses] = with(2, 4);
  auto const [at_once, losses_at_once] = with(8, 1);
  for (std::size_t i = 0; i < summed.size(); ++i) {
    EXPECT_LE(ops::relative_error(summed[i], at_once[i]), 1e-5) << i;
  }
  EXPECT_THAT(losses, testing::Pointwise(testing::FloatNear(1e-5F), losses_at_once));
}

TEST_P(saved_training, a_bad_sample_is_refused) {
  using tokens = std::vector<std::int32_t>;
  for (auto const& bad : {tokens{1}, tokens{1, 61}, tokens{-1, 1}, tokens(15, 0)}) {
    EXPECT_THROW(std::ignore = make([&](std::int64_t) { return bad; }), std::invalid_argument);
  }
}

std::string case_name(testing::TestParamInfo<std::string> const& test) {
  return std::string{test.param}.replace(3, 1, "_");
}

INSTANTIATE_TEST_SUITE_P(of, saved_training,
                         testing::Values("phi-lora", "phi-qlora", "phi-full", "opt-lora",
                                         "opt-full"),
                         case_name);

using loss_scaling = saved_training;

TEST_P(loss_scaling, an_overflow_skips_the_step_and_halves_the_scale) {
  auto student = make();
  auto const& weights = student.weights();
  auto const before = digest(weights);
  for (float const overflow : {INFINITY, NAN}) {
    student.add_gradients(0);
    *weights.gradient_of(weights.trained().back()).data<float>() = overflow;
    student.update();
    EXPECT_EQ(digest(weights), before);
  }
  EXPECT_EQ(weights.progress().loss_scale, 65536 / 4);

  // Training goes on as if those steps had never been.
  student.add_gradients(0);
  student.update();
  EXPECT_NEAR(student.loss_of(1), memory.values_of(saved.at("losses"))[1], 1e-4);
}

TEST_P(loss_scaling, the_scale_doubles_after_enough_updates_and_changes_no_loss) {
  recipe.optimizer.growth_interval = 3;
  auto const log = make().train(saved_steps);
  EXPECT_EQ(log.loss_scale, 65536 * 8);
  EXPECT_EQ(log.skipped_steps, 0);
  EXPECT_THAT(log.losses,
              testing::Pointwise(testing::FloatNear(1e-4F), memory.values_of(saved.at("losses"))));
}

TEST_P(loss_scaling, skipped_steps_are_counted) {
  recipe.first_loss_scale = INFINITY;
  EXPECT_EQ(make().train(3).skipped_steps, 3);
}

INSTANTIATE_TEST_SUITE_P(of, loss_scaling, testing::Values("opt-full"), case_name);

}  // namespace
}  // namespace perflane::models
