#include "models/weights/safetensors.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <limits>
#include <set>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "support/files.hpp"
#include "support/json_field.hpp"

namespace perflane::models {
namespace {

constexpr std::uint64_t max_header_bytes = 100'000'000;  // The format's own limit.

std::shared_ptr<void> map_file(fs::path const& file, std::size_t bytes) {
  int const descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  void* const start =
      descriptor < 0 ? MAP_FAILED : ::mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, descriptor, 0);
  int const error = errno;
  ::close(descriptor);
  if (start == MAP_FAILED) {
    throw std::system_error{error, std::generic_category(), file.string() + " cannot be read"};
  }
  return {start, [bytes](void* mapped) { ::munmap(mapped, bytes); }};
}

std::shared_ptr<void> read_whole(fs::path const& file, std::size_t bytes) {
  std::shared_ptr<void> memory{::operator new(bytes),
                               [](void* block) { ::operator delete(block); }};
  if (!std::ifstream{file, std::ios::binary}.read(static_cast<char*>(memory.get()),
                                                  static_cast<std::streamsize>(bytes))) {
    throw std::runtime_error{file.string() + " cannot be read"};
  }
  return memory;
}

/// Parses a header or an index of shards, giving a discarded value if it is no JSON. Either has a
/// key for every tensor, which can be more than parse_json allows.
json parse_tensor_table(std::string_view text) {
  // Deep nesting would overflow the stack when a value is copied or printed.
  auto const shallow = [](int depth, auto /*event*/, auto& /*value*/) { return depth < 16; };
  return json::parse(text, shallow, false, true);
}

std::set<fs::path> shards_in(fs::path const& index) {
  auto const table = parse_tensor_table(read_file(index, max_header_bytes));
  if (!table.is_object()) {
    throw std::runtime_error{index.string() + " is no JSON object in UTF-8; download it again"};
  }
  std::set<fs::path> shards;
  for (auto const& tensor :
       json_field{table, index.string()}.require("weight_map", "{}").members()) {
    if (auto const shard = index.parent_path() / tensor.text();
        !fs::exists(*shards.insert(shard).first)) {
      throw std::runtime_error{
          fmt::format("{} is missing, and with it the tensor {}; download it again", shard.string(),
                      tensor.key())};
    }
  }
  return shards;
}

/// A folder's weight files, by the names that transformers and diffusers save under. A variant,
/// such as model.fp16.safetensors, is never taken by accident.
std::set<fs::path> files_in(fs::path const& folder) {
  for (std::string const stem : {"model", "diffusion_pytorch_model"}) {
    if (auto const index = folder / (stem + ".safetensors.index.json"); fs::exists(index)) {
      return shards_in(index);
    }
    if (auto const single = folder / (stem + ".safetensors"); fs::exists(single)) {
      return {single};
    }
    if (auto const variant = folder / (stem + ".fp16.safetensors"); fs::exists(variant)) {
      throw std::runtime_error{fmt::format("{} is a variant; to use it, link it as {}.safetensors",
                                           variant.string(), stem)};
    }
  }
  throw std::runtime_error{folder.string() +
                           " has no model.safetensors, no diffusion_pytorch_model.safetensors "
                           "and no index of either; save the model as safetensors"};
}

/// The tensor that a header's entry describes, as a view of `data`. Throws a message that names the
/// file and the tensor.
ops::tensor locate(json_field const& entry, fs::path const& file, std::span<std::byte const> data) {
  static std::map<std::string, dtype> const types{{"F32", dtype::fp32},
                                                  {"F16", dtype::fp16},
                                                  {"BF16", dtype::bf16},
                                                  {"I32", dtype::int32},
                                                  {"U8", dtype::int8}};
  auto const unusable = [&](std::string const& problem) {
    return std::runtime_error{
        fmt::format("{}: the tensor {} {}", file.string(), entry.key(), problem)};
  };
  auto const sizes = [&](char const* key) {
    std::vector<std::int64_t> values;
    for (auto const& item : entry.require(key, "[0, 4]").items()) {
      values.push_back(item.integer(0, std::numeric_limits<std::int64_t>::max()));
    }
    return values;
  };
  auto const type_name = entry.require("dtype", R"("F32")").text();
  auto const type = types.find(type_name);
  if (type == types.end()) {
    throw unusable(fmt::format("is \"{:.80}\"; save it as F32, F16 or BF16", type_name));
  }
  auto const shape = sizes("shape");
  auto const offsets = sizes("data_offsets");
  if (offsets.size() != 2) {
    throw unusable("has a damaged entry in the header");
  }
  std::uint64_t const begin = offsets[0];
  std::uint64_t const end = offsets[1];
  auto bytes = size_of(type->second);
  bool fits = begin <= end && shape.size() <= ops::max_rank;
  for (auto const extent : shape) {
    fits = fits && !__builtin_mul_overflow(bytes, extent, &bytes);
  }
  if (!fits || bytes != end - begin) {
    throw unusable("has a shape that does not match its bytes; the file is damaged");
  }
  if (end > data.size()) {
    throw unusable(fmt::format(
        "is cut off: the file ends {} bytes before it does; download it again", end - data.size()));
  }
  return ops::tensor::dense(reinterpret_cast<std::uintptr_t>(data.data() + begin), type->second,
                            ops::dims{shape});
}

}  // namespace

safetensors::safetensors(fs::path const& location, file_access access)
    : location_{location.string()} {
  for (auto const& file : fs::is_directory(location) ? files_in(location) : std::set{location}) {
    add_file(file, access);
  }
}

void safetensors::add_file(fs::path const& file, file_access access) {
  auto const damaged = [&](char const* how) {
    return std::runtime_error{fmt::format("{} {}; download it again", file.string(), how)};
  };
  // Eight bytes give the length of a JSON header, and the tensors' bytes follow that.
  std::uint64_t header_bytes = 0;
  auto const size = fs::file_size(file);
  if (size < sizeof header_bytes) {
    throw damaged("is empty or cut off");
  }
  auto const* const start = static_cast<char const*>(mappings_
                                                         .emplace_back(access == file_access::mapped
                                                                           ? map_file(file, size)
                                                                           : read_whole(file, size))
                                                         .get());
  std::memcpy(&header_bytes, start, sizeof header_bytes);
  std::string_view const rest{start + sizeof header_bytes, size - sizeof header_bytes};
  if (std::string_view{start, size}.starts_with("version https://git-lfs")) {
    throw std::runtime_error{file.string() + " is a Git LFS pointer; run git lfs pull"};
  }
  if (header_bytes > std::min<std::uint64_t>(rest.size(), max_header_bytes)) {
    throw damaged("is cut off in its header, or is no safetensors file");
  }
  auto const header = parse_tensor_table(rest.substr(0, header_bytes));
  if (!header.is_object()) {
    throw damaged("has a damaged header");
  }

  for (auto const& item : json_field{header, file.string()}.members()) {
    auto& added = entries_[item.key()] = {.file = file.string()};
    try {
      added.values = locate(item, file, std::as_bytes(std::span{rest}.subspan(header_bytes)));
    } catch (std::runtime_error const& error) {
      added.problem = error.what();
    }
  }
}

ops::tensor safetensors::at(std::string const& name) const {
  auto const found = entries_.find(name);
  if (found == entries_.end()) {
    throw std::runtime_error{fmt::format("{}: the tensor {} is missing", location_, name)};
  }
  if (!found->second.problem.empty()) {
    throw std::runtime_error{found->second.problem};
  }
  return found->second.values;
}

void safetensors::fill(ops::backend& device, ops::tensor const& out,
                       weight_spec const& spec) const {
  auto const stored = at(spec.name);
  bool const wants_bytes = out.type == dtype::int8;
  if (stored.shape != spec.shape || stored.type == dtype::int32 ||
      (stored.type == dtype::int8) != wants_bytes) {
    throw std::runtime_error{fmt::format("{}: the tensor {} is {}, but config.json makes it {} {}",
                                         entries_.at(spec.name).file, spec.name, stored.text(),
                                         wants_bytes ? "U8" : "floating-point", spec.shape.text())};
  }
  device.upload(out, (spec.entry ? stored[*spec.entry] : stored).reshape(out.shape));
}

}  // namespace perflane::models
