"""Arithmetic on a GPU, through PyTorch. Threads still decode audio and feed it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from utterkin.foundations.arrays import Array
from utterkin.foundations.compute import Compute
from utterkin.foundations.errors import UsageError, UtterkinError, require
from utterkin.foundations.places.threads import Threads

_TORCH_ON_CPU = "torch-cpu"  # the GPU's code path, for testing where there is none


class _OnDevice(Compute):
    frames_per_block = 2**22
    rows_per_tile = 2048

    def put(self, array: Array) -> Array:
        import torch

        return torch.as_tensor(np.require(array, requirements="W"), device=self.device)


class Device(_OnDevice, Threads):
    def __init__(self, name: str, jobs: int) -> None:
        if name != _TORCH_ON_CPU and not re.fullmatch(r"cuda(:\d{1,3})?", name):
            raise UsageError(f"The device must be cpu, cuda or cuda:N, not {name!r}.")
        self._torch = torch = require("torch", "gpu")
        within = _OnDevice()
        if name != _TORCH_ON_CPU:
            found = torch.cuda.device_count()
            if int(name.partition(":")[2] or 0) >= found:
                build = "" if torch.version.cuda else " (it was built without CUDA)"
                raise UtterkinError(
                    f"There is no GPU {name}: PyTorch finds {found}{build}. Leave out --device to"
                    " use the CPU."
                )
            self.device = within.device = name
            # Half of the free memory, for each thread's three arrays of scores.
            self.scores_at_once = within.scores_at_once = torch.cuda.mem_get_info(name)[0] // (
                24 * jobs
            )
            # PyTorch loads this library on first use, and fails if two threads race to it.
            torch.linalg.inv(torch.eye(2, device=name))
        super().__init__(jobs, within)

    side_by_side = Compute.side_by_side  # in turn: precision and memory are the whole device's

    @property
    def readers(self) -> Compute:
        return self  # another process would not compute on the device

    @contextmanager
    def coarsely(self) -> Iterator[None]:
        before = self._torch.get_float32_matmul_precision()
        self._torch.set_float32_matmul_precision("high" if self.device != "cpu" else before)
        try:
            yield
        finally:
            self._torch.set_float32_matmul_precision(before)
