"""The precision and matrix kernels that this CPU is fastest with.

They follow from its instruction set. A timed trial would choose differently on a busy machine, and a job's
result would then change in its last digits from run to run.
"""

import platform
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch


@dataclass(frozen=True)
class Processor:
    name: str
    vendor: str
    flags: frozenset[str]

    @property
    def has_bfloat16(self) -> bool:
        """Without these instructions bfloat16 is emulated, and several times slower than float32."""
        return "avx512_bf16" in self.flags and torch.backends.mkldnn.is_available()

    @property
    def prefers_onednn(self) -> bool:
        """PyTorch multiplies float32 matrices with MKL, which uses AVX-512 on Intel's processors alone."""
        return "avx512f" in self.flags and self.vendor != "GenuineIntel" and torch.backends.mkldnn.is_available()


@cache
def processor() -> Processor:
    info = Path("/proc/cpuinfo")
    lines = info.read_text().splitlines() if info.exists() else []
    fields = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    flags = frozenset(fields.get("flags", "").split())
    return Processor(fields.get("model name", platform.machine()), fields.get("vendor_id", ""), flags)


def explain(precision: str, kernels: str) -> str:
    """What a job on this CPU computes with, and what the CPU offers."""
    cpu = processor()
    chosen = "bfloat16" if precision != "32-true" else "float32"
    chosen += " with oneDNN's kernels" if kernels == "onednn" else " with PyTorch's default kernels"
    offered = f"has {'' if cpu.has_bfloat16 else 'no '}bfloat16 instructions"
    if cpu.prefers_onednn:
        offered += ", and AVX-512 that the default float32 kernels leave unused"
    return f"Computing in {chosen}. This CPU {offered}."
