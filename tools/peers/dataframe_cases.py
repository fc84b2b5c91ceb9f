"""The tables of each dataframe benchmark as tensors, and every way that the peers do its work."""

import importlib.util
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

import dataframe_torch as peer
import torch
from dataframe_torch import Columns
from torch import Tensor

Params = Mapping[str, Any]
Ways = dict[str, Callable[[], Columns]]

DEVICE = "cuda"


@cache
def compiled(step: Callable[..., Any]) -> Callable[..., Any]:
    fused: Callable[..., Any] = torch.compile(step, dynamic=False)
    return fused


def has_cupy() -> bool:
    return importlib.util.find_spec("cupy") is not None


def release_cupy_memory() -> None:
    if has_cupy():
        import cupy

        cupy.get_default_memory_pool().free_all_blocks()


def integers(limit: int, rows: int) -> Tensor:
    return torch.randint(limit, (rows,), device=DEVICE)


def normals(rows: int) -> Tensor:
    return torch.randn(rows, dtype=torch.float64, device=DEVICE)


def scrambled(numbers: Tensor) -> Tensor:
    """A different key for each number, anywhere in 64 bits."""
    for _ in range(2):
        numbers = (numbers + 1) * peer.GOLDEN
        numbers = numbers ^ ((numbers >> 32) & 0xFFFFFFFF)
    return numbers


def texts(rows: int) -> Columns:
    """The offsets and letters of "text_0" to "text_999", over and over."""
    cycle = [f"text_{number}".encode() for number in range(1000)]
    cycles = -(-rows // len(cycle))
    lengths = torch.tensor([len(text) for text in cycle], device=DEVICE).repeat(cycles)
    letters = torch.tensor(list(b"".join(cycle)), dtype=torch.uint8, device=DEVICE)
    return peer.offsets_of(lengths[:rows]), letters.repeat(cycles)


def join_ways(params: Params) -> Ways:
    n, m = params["left_rows"], params["right_rows"]
    left = (scrambled(torch.arange(n, device=DEVICE)), normals(n), normals(n), integers(100, n))
    tables = (left, texts(n), (scrambled(integers(n, m)), normals(m), integers(50, m)))
    return {
        "PyTorch, sort and search": partial(peer.plain_join, *tables),
        "PyTorch, hashed": partial(peer.hashed_join, *tables, peer.unfused),
        "PyTorch, hashed, compiled": partial(peer.hashed_join, *tables, compiled),
    }


def cupy_group_by(table: Columns) -> Columns:
    import cupy

    key, value1, value2, value3, count = (cupy.from_dlpack(column) for column in table)
    keys = cupy.unique(key)
    group = cupy.searchsorted(keys, key)

    def reduced(operation: Any, start: float, column: Any) -> Tensor:
        totals = cupy.full(len(keys), start, dtype=column.dtype)
        operation.at(totals, group, column)
        return torch.from_dlpack(totals)

    terms = (cupy.ones_like(count), value1, value1 * value1, value2, value3, count)
    return peer.aggregates(
        torch.from_dlpack(keys),
        tuple(reduced(cupy.add, 0, column) for column in terms),
        reduced(cupy.minimum, cupy.inf, value1),
        reduced(cupy.maximum, -cupy.inf, value1),
    )


def group_by_ways(params: Params) -> Ways:
    rows, groups = params["rows"], params["groups"]
    number = integers(groups, rows)
    if params.get("keys") == "zipf":
        uniform = torch.rand(rows, dtype=torch.float64, device=DEVICE)
        number = ((groups + 1) ** uniform - 1).long().clamp(max=groups - 1)
    values = ((normals(rows) * 256).round() / 256 + 0.0 for _ in range(3))
    table = (scrambled(number), *values, integers(99, rows) + 1)
    ways: Ways = {
        "PyTorch, unique": partial(peer.plain_group_by, table),
        "PyTorch, hashed": partial(peer.hashed_group_by, table, groups, peer.unfused),
        "PyTorch, hashed, compiled": partial(peer.hashed_group_by, table, groups, compiled),
    }
    if has_cupy():
        ways["CuPy, unique"] = partial(cupy_group_by, table)
    return ways


def cupy_sort_keys(keys: Tensor) -> Tensor:
    """In place. torch.sort would carry an index along."""
    import cupy

    cupy.from_dlpack(keys).sort()
    return keys


def sort_ways(params: Params) -> Ways:
    rows = params["rows"]
    timestamps = torch.arange(rows, device=DEVICE)
    table = (scrambled(timestamps), normals(rows), integers(100, rows), timestamps)
    ways: Ways = {
        "PyTorch, two sorts": partial(peer.plain_sort, table),
        "PyTorch, prefix, compiled": partial(
            peer.prefix_sort, table, lambda keys: keys.sort().values, compiled
        ),
    }
    if has_cupy():
        ways["CuPy's sort, prefix, compiled"] = partial(
            peer.prefix_sort, table, cupy_sort_keys, compiled
        )
    return ways


WAYS: dict[str, Callable[[Params], Ways]] = {
    "join": join_ways,
    "group-by": group_by_ways,
    "sort": sort_ways,
}


def summary(workload: str, result: Columns) -> list[float]:
    """Equal, but for rounding, for equal results. Only a sort's depends on the order of rows."""
    place = peer.positions(len(result[0]), result[0])
    weights = (place if workload == "sort" else result[0]) % 1009 + 1
    sums = []
    for column in result:
        values = column.double().abs().nan_to_num()
        is_per_row = len(column) == len(weights)
        sums.append(float((values * weights if is_per_row else values).sum()))
    return sums
