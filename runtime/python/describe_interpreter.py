"""Prints where this interpreter lives and which machine-learning packages it has, without importing them."""

import json
import os
import platform
import site
import sys
from importlib import metadata

PACKAGES = (
    "numpy",
    "pandas",
    "scipy",
    "scikit-learn",
    "lightgbm",
    "pillow",
    "soundfile",
    "joblib",
    "pyarrow",
    "polars",
    "statsmodels",
    "xgboost",
    "catboost",
    "librosa",
    "torch",
    "torchvision",
    "torchaudio",
    "timm",
    "transformers",
)


def main() -> None:
    user_site = site.getusersitepackages()
    description = {
        "executable": sys.executable,
        "version": platform.python_version(),
        "prefixes": [sys.prefix, sys.base_prefix],
        "userSite": user_site if site.ENABLE_USER_SITE and os.path.isdir(user_site) else None,
        "packages": {name: found.version for name in PACKAGES for found in metadata.distributions(name=name)},
    }
    print(json.dumps(description))


if __name__ == "__main__":
    main()
