from . import tqdm

__all__ = ["tqdm"]
