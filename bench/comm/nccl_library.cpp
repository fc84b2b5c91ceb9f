#include "comm/nccl_library.hpp"

#include <dlfcn.h>

#include <cstdlib>
#include <stdexcept>

#include <fmt/format.h>

namespace perflane {

void throw_on_failure(ncclResult_t status, char const* call, char const* file, int line) {
  if (status == ncclSuccess) {
    return;
  }
  auto const& library = comm::nccl();
  std::string text = library.get_error_string(status);
  // The status alone is as vague as "unhandled system error".
  if (library.get_last_error != nullptr && *library.get_last_error(nullptr) != '\0') {
    text += fmt::format(": {}", library.get_last_error(nullptr));
  }
  throw cuda_error{call, "NCCL", text, file, line};
}

namespace comm {
namespace {

[[noreturn]] void throw_unusable() {
  throw std::runtime_error{
      fmt::format("needs NCCL 2.7 or newer: install libnccl2 ({})", ::dlerror())};
}

void* load_first(std::vector<std::string> const& files) {
  for (auto const& file : files) {
    if (void* const library = ::dlopen(file.c_str(), RTLD_NOW)) {
      return library;
    }
  }
  throw_unusable();
}

}  // namespace

nccl_library::nccl_library(std::vector<std::string> const& files) {
  auto const look_for = [library = load_first(files)]<typename Entry>(Entry& entry,
                                                                      char const* name) {
    entry = reinterpret_cast<Entry>(::dlsym(library, name));
  };
  auto const find = [&](auto& entry, char const* name) {
    look_for(entry, name);
    if (entry == nullptr) {
      throw_unusable();
    }
  };
  find(get_version, "ncclGetVersion");
  find(get_error_string, "ncclGetErrorString");
  find(comm_init_all, "ncclCommInitAll");
  find(comm_destroy, "ncclCommDestroy");
  find(group_start, "ncclGroupStart");
  find(group_end, "ncclGroupEnd");
  find(send, "ncclSend");
  find(receive, "ncclRecv");
  find(all_reduce, "ncclAllReduce");
  look_for(get_last_error, "ncclGetLastError");
}

std::string nccl_library::version() const {
  int code = 0;
  PERFLANE_CUDA_CHECK(get_version(&code));
  int const per_major = code < 10000 ? 1000 : 10000;  // The code gained a digit in 2.9.
  return fmt::format("{}.{}.{}", code / per_major, code % per_major / 100, code % 100);
}

nccl_library const& nccl() {
  static nccl_library const loaded{{PERFLANE_NCCL_LIBRARY, "libnccl.so.2"}};
  return loaded;
}

void describe_nccl(description& about) {
  try {
    about.libraries.emplace("nccl", nccl().version());
  } catch (std::runtime_error const& error) {
    about.skip_reason = error.what();
  }
  for (auto const* const name :
       {"NCCL_ALGO", "NCCL_PROTO", "NCCL_P2P_DISABLE", "NCCL_P2P_LEVEL", "NCCL_SHM_DISABLE"}) {
    if (char const* const value = std::getenv(name); value != nullptr && *value != '\0') {
      about.libraries.emplace(name, value);
    }
  }
}

}  // namespace comm
}  // namespace perflane
