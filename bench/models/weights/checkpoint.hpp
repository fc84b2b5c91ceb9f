#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <perflane/workload.hpp>

#include "common/paths.hpp"
#include "models/weights/model_config.hpp"
#include "models/weights/safetensors.hpp"

namespace perflane::models {

/// A model's shape, with its weights: seeded, or from safetensors files.
template <typename Shape>
struct checkpoint {
  Shape shape;
  std::shared_ptr<weight_source const> weights = std::make_shared<seeded_weights>();
  std::string origin;  ///< Where the weights come from, in words.

  void add_to(description& about) const {
    about.weights = origin;
    about.inputs["model"] = shape.text();
  }
};

/// Calls `load`, and makes what is wrong with a model's files an error in the key that names them.
template <typename Load>
auto load_or_reject(settings const& section, std::string_view key, Load const& load) {
  try {
    return load();
  } catch (std::runtime_error const& error) {
    section.reject(key, fmt::format("cannot be loaded: {}", error.what()));
  }
}

/// How one kind of model finds its shape: by a built-in name, or in a config.json.
template <typename Shape>
struct shape_catalogue {
  std::vector<std::string_view> names;
  std::optional<Shape> (*known)(std::string_view name);
  Shape (*read)(model_config const& config);
};

/// Reads `params.model`: a known name or a config.json for seeded weights, or a folder with a
/// config.json and safetensors. With `params.shape` "tiny", it gives the seeded `miniature_of` it.
template <typename Shape>
[[nodiscard]] checkpoint<Shape> read_checkpoint(workload_config& config,
                                                std::string_view default_model,
                                                shape_catalogue<Shape> const& shapes) {
  // A record would name these, although the work never had them.
  if (config.model.contains("model_path") && !config.params.contains("model")) {
    config.model.reject("model_path",
                        R"(is only for image and video models; write "model" in "params")");
  }
  if (auto const keys = config.generation_kwargs.undeclared_keys(); !keys.empty()) {
    config.generation_kwargs.reject(
        keys.front(),
        R"(is only for image and video models; this workload's settings go in "params")");
  }
  auto const written = config.params.text("model", default_model);
  bool const tiny = config.params.choice("shape", "full", {"full", "tiny"}) == "tiny";
  auto const seeded = [&](Shape const& shape, std::string const& name) {
    return checkpoint<Shape>{
        .shape = tiny ? miniature_of(shape) : shape,
        .origin = fmt::format("seeded, {} of {}", tiny ? "a miniature" : "shapes", name)};
  };
  if (auto const known = shapes.known(written)) {
    return seeded(*known, written);
  }
  auto const path = bench::path_in_config(config, written);
  std::error_code unreadable;
  if (written.empty() || !std::filesystem::exists(path, unreadable)) {
    config.params.reject(
        "model",
        fmt::format("is \"{}\", which is no file or folder, and nothing is downloaded; give "
                    "a local folder, a config.json, or one of {}",
                    written, fmt::join(shapes.names, ", ")));
  }
  bool const is_folder = std::filesystem::is_directory(path, unreadable);
  if (!is_folder && (path.extension() == ".safetensors" || path.filename() == "tokenizer.json")) {
    config.params.reject(
        "model", fmt::format("is \"{}\", one of a model's files; give its folder", written));
  }
  return load_or_reject(config.params, "model", [&]() -> checkpoint<Shape> {
    auto const shape = shapes.read(model_config{is_folder ? path / "config.json" : path});
    if (!is_folder || tiny) {
      return seeded(shape, path.string());
    }
    return {shape, std::make_shared<safetensors>(path), "safetensors in " + path.string()};
  });
}

}  // namespace perflane::models
