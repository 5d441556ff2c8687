"""A loop in CuPy or PyTorch that reads a scalar back in every step."""

import sys

if sys.argv[1] == "cupy":
    import cupy

    values, nvtx = cupy.ones(1000), cupy.cuda.nvtx
    push, pop = nvtx.RangePush, nvtx.RangePop
else:
    import torch

    values, nvtx = torch.ones(1000, dtype=torch.float64, device="cuda"), torch.cuda.nvtx
    push, pop = nvtx.range_push, nvtx.range_pop

for _ in range(25):
    push("step")
    values += 1
    push("norm")
    total = float(values.sum()) if sys.argv[1] == "cupy" else values.sum().item()  # planted
    pop()
    pop()
print(f"the sum is {total:g}")
