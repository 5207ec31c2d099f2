"""Computes on the GPU and says on what, or ends with what is in the way."""

import sys

import torch


def main() -> None:
    if torch.version.cuda is None:
        sys.exit(f"torch {torch.__version__} is built for the CPU only.")
    # Unlike `is_available`, this says why CUDA cannot start.
    torch.cuda.init()
    ones = torch.ones(64, 64, device="cuda")
    if (ones @ ones).sum().item() != 64**3:
        sys.exit("The GPU gave a wrong matrix product.")
    print(f"torch {torch.__version__} computed on {torch.cuda.get_device_name()} with CUDA {torch.version.cuda}")


if __name__ == "__main__":
    main()
