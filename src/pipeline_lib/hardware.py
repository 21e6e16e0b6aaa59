"""What this machine can run networks on."""

import torch

from pipeline_lib.errors import InputError


def pick_device(setting: str = "auto") -> torch.device:
    """The device that a setting names: `cpu`, `cuda`, or `auto` for CUDA where there is one."""
    if setting == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    if setting == "cuda" and not torch.cuda.is_available():
        raise InputError(
            "device: cuda", "PyTorch finds no CUDA device", "Set it to auto or cpu, or install a CUDA build"
        )
    return torch.device(setting)


def fast_bfloat16(device: torch.device) -> bool:
    """Whether the device has bfloat16 instructions. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported()
