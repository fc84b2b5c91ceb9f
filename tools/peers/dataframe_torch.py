"""Join, group-by and sort from PyTorch's operators, for any 64-bit keys, as perflane does them.

Each has the version that one would write first, and one that is tuned for the GPU. The latter's
element-wise steps go through `fuse`, which is torch.compile or nothing.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

Columns = tuple[Tensor, ...]
Fuse = Callable[[Callable[..., Any]], Callable[..., Any]]

GOLDEN = -0x61C8864680B583EB  # 2^64 over the golden ratio, as an int64.


def unfused(step: Callable[..., Any]) -> Callable[..., Any]:
    return step


def bucket_of(keys: Tensor, bits: int) -> Tensor:
    return (((keys * GOLDEN) >> (64 - bits)) & ((1 << bits) - 1)).int()


def positions(count: int, like: Tensor) -> Tensor:
    return torch.arange(count, device=like.device)


def offsets_of(sizes: Tensor) -> Tensor:
    offsets = sizes.new_zeros(len(sizes) + 1, dtype=torch.int64)
    torch.cumsum(sizes, 0, out=offsets[1:])
    return offsets


def expand(starts: Tensor, counts: Tensor) -> Columns:
    """For each i, counts[i] pairs: (i, starts[i]), (i, starts[i] + 1) and so on."""
    offsets = offsets_of(counts)
    owners = torch.repeat_interleave(counts, output_size=int(offsets[-1]))
    return owners, (starts - offsets[:-1])[owners] + positions(len(owners), owners)


def take(columns: Columns, rows: Tensor) -> Columns:
    return tuple(column[rows] for column in columns)


def plain_join(left: Columns, text: Columns, right: Columns) -> Columns:
    """`text` is the left table's offsets and letters. Those of the result come last."""
    ids, order = torch.sort(right[0])
    first = torch.searchsorted(ids, left[0])
    left_rows, places = expand(first, torch.searchsorted(ids, left[0], right=True) - first)
    starts = text[0][left_rows]
    lengths = text[0][left_rows + 1] - starts
    letters = text[1][expand(starts, lengths)[1]]
    return *take(left, left_rows), *take(right[1:], order[places]), offsets_of(lengths), letters


def _bucket_ranges(keys: Tensor, offsets: Tensor, bits: int) -> Columns:
    bucket = bucket_of(keys, bits)
    first = offsets[bucket]
    return first, offsets[bucket + 1] - first


def _same_ids(ids: Tensor, packed: Tensor, left_rows: Tensor, places: Tensor) -> Tensor:
    return ids[left_rows] == packed[places, 0]


def _pack(columns: Columns) -> Tensor:
    """[rows, columns], so that fetching a row from a random place touches memory once."""
    return torch.stack([column.view(torch.int64) for column in columns], dim=1)


def _unpack(packed: Tensor, rows: Tensor) -> Tensor:
    return packed[rows].T.contiguous()


def _spans(offsets: Tensor, rows: Tensor) -> Columns:
    return offsets[rows], offsets[rows + 1] - offsets[rows]


def _copy_text(out: Tensor, letters: Tensor, starts: Tensor, offsets: Tensor, longest: int) -> None:
    """Steps past the end of a text copy its last letter again; no text is empty."""
    step = torch.minimum(positions(longest, starts), offsets.diff()[:, None] - 1)
    out[offsets[:-1, None] + step] = letters[starts[:, None] + step]


def hashed_join(left: Columns, text: Columns, right: Columns, fuse: Fuse) -> Columns:
    """Sorts the right table by a short hash, which costs half the passes and needs no search."""
    bits = len(right[0]).bit_length() + 1
    buckets, order = torch.sort(fuse(bucket_of)(right[0], bits))
    ends = buckets.new_zeros((1 << bits) + 1)
    ends[1:].index_add_(0, buckets, buckets.new_ones(1).expand(len(buckets)))
    packed = fuse(_pack)(right)[order]
    left_rows, places = expand(*fuse(_bucket_ranges)(left[0], ends.cumsum_(0), bits))
    equal = fuse(_same_ids)(left[0], packed, left_rows, places).nonzero().squeeze(1)
    left_rows, places = left_rows[equal], places[equal]

    _, value, category = fuse(_unpack)(packed, places)
    starts, lengths = fuse(_spans)(text[0], left_rows)
    offsets = offsets_of(lengths)
    letters = text[1].new_empty(int(offsets[-1]))
    fuse(_copy_text)(letters, text[1], starts, offsets, int(lengths.max()))
    return *fuse(take)(left, left_rows), value.view(torch.float64), category, offsets, letters


def aggregates(keys: Tensor, sums: Columns, lowest: Tensor, highest: Tensor) -> Columns:
    rows, sum1, squares1, sum2, sum3, count_sum = sums
    deviation = ((squares1 - sum1 * sum1 / rows) / (rows - 1)).sqrt()
    return keys, sum1 / rows, deviation, lowest, highest, sum2, sum2 / rows, sum3 / rows, count_sum


def plain_group_by(table: Columns) -> Columns:
    key, value1, value2, value3, count = table
    keys, group, rows = torch.unique(key, return_inverse=True, return_counts=True)
    sums = [
        column.new_zeros(len(keys)).index_add_(0, group, column)
        for column in (value1, value1 * value1, value2, value3, count)
    ]
    lowest, highest = (
        value1.new_empty(len(keys)).scatter_reduce_(0, group, value1, end, include_self=False)
        for end in ("amin", "amax")
    )
    return aggregates(keys, (rows, *sums), lowest, highest)


def _claim(owners: Tensor, key: Tensor, bits: int) -> None:
    owners[bucket_of(key, bits)] = key


def _slots(owners: Tensor, key: Tensor, bits: int) -> Columns:
    slot = bucket_of(key, bits)
    return slot, owners[slot] != key


def _add_terms(reals: Tensor, wholes: Tensor, slot: Tensor, table: Columns) -> None:
    """A row's terms lie side by side, so that their atomics share a sector."""
    _, value1, value2, value3, count = table
    reals.index_add_(0, slot, torch.stack([value1, value1 * value1, value2, value3], dim=1))
    wholes.index_add_(0, slot, torch.stack([torch.ones_like(count), count], dim=1))


def _moves_an_end(ends: Tensor, slot: Tensor, value: Tensor) -> Tensor:
    return (value < ends[0, slot]) | (value > ends[1, slot])


def _ends(slot: Tensor, value: Tensor, slots: int, fuse: Fuse) -> Tensor:
    """[2, slots]: minima and maxima. Their atomics are slow, and after the first rows few count."""
    ends = value.new_tensor([[torch.inf], [-torch.inf]]).repeat(1, slots)

    def widen(rows: Tensor | slice) -> None:
        where, values = slot[rows].long(), value[rows]
        ends[0].scatter_reduce_(0, where, values, "amin")
        ends[1].scatter_reduce_(0, where, values, "amax")

    widen(slice(len(slot) // 10))
    widen(fuse(_moves_an_end)(ends, slot, value).nonzero().squeeze(1))
    return ends


def hashed_group_by(table: Columns, expected_groups: int, fuse: Fuse) -> Columns:
    """Keys race for the slots of a hash table; only the rows of those that lose are sorted."""
    key = table[0]
    bits = expected_groups.bit_length() + (2 if expected_groups > 100_000 else 6)
    owners = key.new_zeros(1 << bits)
    fuse(_claim)(owners, key[: 4 * expected_groups], bits)
    slot, lost = fuse(_slots)(owners, key, bits)
    losers = lost.nonzero().squeeze(1)
    more_keys, more_slots = torch.unique(key[losers], return_inverse=True)
    slot[losers] = (more_slots + len(owners)).int()
    keys = torch.cat([owners, more_keys])

    reals = table[1].new_zeros(len(keys), 4)
    wholes = key.new_zeros(len(keys), 2)
    fuse(_add_terms)(reals, wholes, slot, table)
    used = wholes[:, 0].nonzero().squeeze(1)
    rows, count_sum = wholes[used].T
    lowest, highest = _ends(slot, table[1], len(keys), fuse)[:, used]
    return aggregates(keys[used], (rows, *reals[used].T, count_sum), lowest, highest)


def _order_of(category: Tensor, value: Tensor) -> Tensor:
    by_value = torch.argsort(value, stable=True)
    lowest, highest = (int(end) for end in category.aminmax())
    narrow = (category - lowest).byte() if highest - lowest < 256 else category
    return by_value[torch.argsort(narrow[by_value], stable=True)]


def plain_sort(table: Columns) -> Columns:
    return take(table, _order_of(table[2], table[1]))


def _tagged_prefixes(table: Columns, origin: Tensor, steps: int, row_bits: int) -> Tensor:
    """From the top: the category, the value on a scale of `steps`, and the row."""
    lowest_category, lowest_value, width = origin
    step = ((table[1] - lowest_value) / width * (steps - 1)).long()
    prefix = (table[2] - lowest_category.long()) * steps + step
    return (prefix << row_bits) | positions(len(prefix), prefix)


def _split_tags(tags: Tensor, row_bits: int) -> Columns:
    prefix = tags >> row_bits
    return tags & ((1 << row_bits) - 1), (prefix == prefix.roll(1)) | (prefix == prefix.roll(-1))


def prefix_sort(table: Columns, sort_keys: Callable[[Tensor], Tensor], fuse: Fuse) -> Columns:
    """One sort of single words, then a second of the rows that it leaves tied.

    Unlike perflane's, it needs finite values and a narrow range of categories.
    """
    categories, values = table[2].aminmax(), table[1].aminmax()
    row_bits = len(table[0]).bit_length()
    steps = (1 << (63 - row_bits)) // int(categories.max - categories.min + 1)
    origin = torch.stack([categories.min.double(), values.min, values.max - values.min])
    tags = sort_keys(fuse(_tagged_prefixes)(table, origin, steps, row_bits))
    order, is_tied = fuse(_split_tags)(tags, row_bits)
    places = is_tied.nonzero().squeeze(1)
    if len(places) > 0:
        tied = order[places]
        order[places] = tied[_order_of(table[2][tied], table[1][tied])]
    unpacked = fuse(_unpack)(fuse(_pack)(table), order)
    return tuple(words.view(like.dtype) for words, like in zip(unpacked, table, strict=True))
