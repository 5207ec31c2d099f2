"""Prints the folder that the loader takes CUDA's driver from, unless that is the system's own library folder."""

import ctypes
import os
from pathlib import Path


def main() -> None:
    driver = ctypes.CDLL("libcuda.so.1")
    # A machine's first use of CUDA creates this device, which a sandbox has no right to do.
    if not os.path.exists("/dev/nvidia-uvm") and hasattr(driver, "cuInit"):
        driver.cuInit(0)
    mapped = [Path(line.split(maxsplit=5)[-1]) for line in Path("/proc/self/maps").read_text().splitlines()]
    folder = next(path.parent for path in mapped if path.name.startswith("libcuda.so"))
    if not (folder / "libc.so.6").exists():
        print(folder)


if __name__ == "__main__":
    main()
