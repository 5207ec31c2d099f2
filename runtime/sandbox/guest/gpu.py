"""How a job used its GPU."""

import contextlib
import re

from .processes import Process, Processes

# CUDA maps this device when it creates a context. Merely asking whether there is a GPU only opens it.
CONTEXT_MAPPING = b"/dev/nvidia-uvm"
EXHAUSTED = re.compile(
    r"CUDA (error:? )?out of memory|cudaErrorMemoryAllocation|CUDA_ERROR_OUT_OF_MEMORY"
    r"|CU(BLAS|DNN|SPARSE|SOLVER)_STATUS_ALLOC_FAILED"
)


def holds_gpu(processes: Processes, process: Process) -> bool:
    with contextlib.suppress(OSError):
        return CONTEXT_MAPPING in processes.read(process.pid, "maps")
    return False


def is_out_of_gpu_memory(error: BaseException) -> bool:
    """torch and CuPy have a class for it. The libraries under them have only a status in the message."""
    kind = type(error)
    if kind.__name__ == "OutOfMemoryError" and kind.__module__.partition(".")[0] in ("torch", "cupy"):
        return True
    return isinstance(error, RuntimeError) and EXHAUSTED.search(str(error)) is not None
