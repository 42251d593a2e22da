"""The two loops that PyTorch alone runs several times too slowly on a GPU."""

from typing import Any

import torch
import triton
import triton.language as tl

_TILE = 128


def intersection(left: torch.Tensor, right: torch.Tensor) -> torch.Tensor:
    """Σ_i min(left_i, right_i) for every pair of rows."""
    out = left.new_empty((len(left), len(right)))
    grid = triton.cdiv(len(left), _TILE), triton.cdiv(len(right), _TILE)
    # Transposed, so that one column of a tile's rows is one contiguous read.
    with torch.cuda.device(left.device):
        _intersect[grid](
            left.mT.contiguous(),
            right.mT.contiguous(),
            out,
            *out.shape,
            left.shape[1],
            _TILE,
            num_warps=4,
        )
    return out


def softmax_in_place(scores: torch.Tensor) -> torch.Tensor:
    """Along the last axis, in one pass. Returns the log of each row's sum of exponentials."""
    totals, width = scores.new_empty(scores.shape[:-1]), scores.shape[-1]
    with torch.cuda.device(scores.device):
        _softmax[(totals.numel(),)](scores, totals, width, triton.next_power_of_2(width))
    return totals


@triton.jit  # type: ignore[untyped-decorator]
def _intersect(
    left: Any, right: Any, out: Any, rows: Any, columns: Any, depth: Any, TILE: tl.constexpr
) -> None:
    i = tl.program_id(0) * TILE + tl.arange(0, TILE)
    j = tl.program_id(1) * TILE + tl.arange(0, TILE)
    total = tl.zeros((TILE, TILE), tl.float32)
    for _ in range(depth):
        a = tl.load(left + i[:, None], mask=i[:, None] < rows, other=0.0)
        b = tl.load(right + j[None, :], mask=j[None, :] < columns, other=0.0)
        total += tl.minimum(a, b)
        left += rows
        right += columns
    inside = (i[:, None] < rows) & (j[None, :] < columns)
    tl.store(out + i[:, None].to(tl.int64) * columns + j[None, :], total, mask=inside)


@triton.jit  # type: ignore[untyped-decorator]
def _softmax(scores: Any, totals: Any, width: Any, SPAN: tl.constexpr) -> None:
    row, at = tl.program_id(0).to(tl.int64), tl.arange(0, SPAN)
    values = tl.load(scores + row * width + at, mask=at < width, other=-float("inf"))
    best = tl.max(values, 0)
    shares = tl.exp(values - best)
    total = tl.sum(shares, 0)
    tl.store(scores + row * width + at, shares / total, mask=at < width)
    tl.store(totals + row, best + tl.log(total))
