#include "comm/transport.hpp"

#include <cstring>

namespace perflane::comm {

void host_transport::transfer(std::span<message const> messages) {
  for (auto const& sent : messages) {
    std::memcpy(sent.destination, sent.source, sent.bytes);
  }
}

}  // namespace perflane::comm
