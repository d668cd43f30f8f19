"""Reading safetensors with NumPy alone. The format's own library needs torch for bfloat16."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    file: Path
    offset: int
    kind: str
    shape: tuple[int, ...]

    @property
    def count(self) -> int:
        return math.prod(self.shape)

    def read(self) -> NDArray[np.float32]:
        values = np.fromfile(self.file, STORED_AS[self.kind], self.count, offset=self.offset)
        if self.kind == "BF16":  # The upper half of a float32.
            values = (values.astype(np.uint32) << 16).view(np.float32)
        return values.astype(np.float32, copy=False).reshape(self.shape)


def list_tensors(file: Path) -> dict[str, Tensor]:
    """Raises `ValueError` for a file that cannot be read."""
    size = file.stat().st_size
    with file.open("rb") as stream:
        start = 8 + int.from_bytes(stream.read(8), "little")
        if start > size:
            raise ValueError(f"{file.name} is not a safetensors file (a clone without Git LFS has stubs)")
        header = json.loads(stream.read(start - 8))
    header.pop("__metadata__", None)
    for name, tensor in header.items():
        if tensor["dtype"] not in STORED_AS:
            raise ValueError(f"{name} is stored as {tensor['dtype']}, not as 16-bit or 32-bit floats")
        if start + tensor["data_offsets"][1] > size:
            raise ValueError(f"{file.name} is cut short")
    return {
        name: Tensor(file, start + tensor["data_offsets"][0], tensor["dtype"], tuple(tensor["shape"]))
        for name, tensor in header.items()
    }
