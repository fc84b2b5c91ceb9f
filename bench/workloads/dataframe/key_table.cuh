#pragma once

#include "workloads/dataframe/rows.cuh"

namespace perflane::bench::dataframe {

/// A view of a hash table over any 64-bit keys, with linear probing. A Slot has a member `key`, and
/// starts as zeros. As 0 means "free", the key 0 has one more slot, at the end, to itself.
template <typename Slot>
struct key_table {
  static constexpr row_index no_slot = ~row_index{0};

  Slot* slots;
  row_index capacity;  ///< The number of slots, without that of the key 0.

  explicit key_table(column<Slot> const& storage)
      : slots{storage.data()}, capacity{static_cast<row_index>(storage.size() - 1)} {}

  /// The slots to allocate for `keys` keys. At most half get used, which keeps searches short.
  [[nodiscard]] static std::size_t slots_for(std::size_t keys) { return 2 * keys + 2; }

  /// The key's slot, which it takes if it has none; or no_slot after `max_probes` slots of others.
  /// `Peek` reads before it tries an atomic, which pays where most keys are already there.
  template <bool Peek>
  __device__ row_index claim(word key, row_index max_probes) const {
    if (key == 0) {
      return capacity;
    }
    for (auto at = home_of(key); max_probes > 0; at = after(at), --max_probes) {
      word found = Peek ? slots[at].key : 0;
      if (found == 0) {
        found = atomicCAS(&slots[at].key, 0, key);
      }
      if (found == 0 || found == key) {
        return at;
      }
    }
    return no_slot;
  }

  /// Returns the key's slot, or a free one if it has none. All claims must be done by then.
  __device__ Slot find(word key) const {
    for (auto at = key == 0 ? capacity : home_of(key);; at = after(at)) {
      Slot const slot = slots[at];
      if (slot.key == key || slot.key == 0) {
        return slot;
      }
    }
  }

 private:
  __device__ row_index home_of(word key) const {
    return __umulhi(static_cast<row_index>(mixed(key)), capacity);
  }
  __device__ row_index after(row_index at) const { return at + 1 == capacity ? 0 : at + 1; }
};

}  // namespace perflane::bench::dataframe
