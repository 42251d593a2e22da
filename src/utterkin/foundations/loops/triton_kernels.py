"""The two loops that PyTorch alone runs several times too slowly on a GPU."""

import torch
import triton
import triton.language as tl

_TILE, _UNROLL, _WARPS = 128, 2, 4


def intersection(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Σ_i min(left_i, right_i) for every pair of rows."""
    same = left.data_ptr() == right.data_ptr() and left.shape == right.shape
    a = _by_column(left)
    b = a if same else _by_column(right)
    rows, columns = a.shape[1], b.shape[1]
    out = left.new_empty((rows, columns))
    with torch.cuda.device(left.device):
        grid = rows // _TILE, columns // _TILE
        _intersect[grid](a, b, out, rows, columns, len(a), same, _TILE, _UNROLL, num_warps=_WARPS)
    return out[: len(left), : len(right)]


def _by_column(codes: torch.Tensor) -> torch.Tensor:
    """Transposed, so that a tile's column is one contiguous read, and padded to whole tiles."""
    return torch.nn.functional.pad(codes.mT, (0, -len(codes) % _TILE)).contiguous()


def softmax_in_place(scores: torch.Tensor) -> torch.Tensor:
    """Along the last axis, in one pass. Returns the log of each row's sum of exponentials."""
    totals, width = scores.new_empty(scores.shape[:-1]), scores.shape[-1]
    with torch.cuda.device(scores.device):
        _softmax[(totals.numel(),)](scores, totals, width, triton.next_power_of_2(width))
    return totals


@triton.jit  # type: ignore[untyped-decorator]
def _intersect(
    left: tl.tensor,
    right: tl.tensor,
    out: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    depth: tl.tensor,
    SYMMETRIC: tl.constexpr,
    TILE: tl.constexpr,
    UNROLL: tl.constexpr,
) -> None:
    if SYMMETRIC and tl.program_id(1) > tl.program_id(0):
        return
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)[:, None]
    j = tl.program_id(1) * TILE + tl.arange(0, TILE)[None, :]
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in tl.range(depth, loop_unroll_factor=UNROLL):
        total += tl.minimum(tl.load(left + i), tl.load(right + j))
        left += rows
        right += columns
    tl.store(out + i.to(tl.int64) * columns + j, total)
    if SYMMETRIC:
        tl.store(out + j.to(tl.int64) * columns + i, total)


@triton.jit  # type: ignore[untyped-decorator]
def _softmax(scores: tl.tensor, totals: tl.tensor, width: tl.tensor, SPAN: tl.constexpr) -> None:
    row, at = tl.program_id(0).to(tl.int64), tl.arange(0, SPAN)
    values = tl.load(scores + row * width + at, mask=at < width, other=-float("inf"))
    best = tl.max(values, 0)
    shares = tl.exp(values - best)
    total = tl.sum(shares, 0)
    tl.store(scores + row * width + at, shares / total, mask=at < width)
    tl.store(totals + row, best + tl.log(total))
