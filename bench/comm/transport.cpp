#include "comm/transport.hpp"

#include <cstring>

namespace perflane::exchange {

void host_transport::carry(std::span<message const> messages) {
  for (auto const& sent : messages) {
    std::memcpy(sent.destination, sent.source, sent.bytes);
  }
}

}  // namespace perflane::exchange
