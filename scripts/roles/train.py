"""Trains the models of columns' roles and risks, and prints how they do on packages that they were not trained on.

pip install numpy scipy scikit-learn lightgbm onnxruntime huggingface_hub
node scripts/roles/examples.ts <corpus folder>... > examples.json
python -m scripts.roles.train examples.json pipeline/study/roles.json.gz
"""

import gzip
import json
import sys
from pathlib import Path

from .risks import train_risks
from .roles import folds_of, train_roles

CREDIT = "Word pieces and their scores derive from sentence-transformers/all-MiniLM-L6-v2, licensed under Apache-2.0."


def main(examples_file: str, model_file: str) -> None:
    examples = json.loads(Path(examples_file).read_text())
    folds = folds_of(examples)
    roles, logits = train_roles(examples, folds)
    model = {"format": 2, "credit": CREDIT, **roles[-1], **train_risks(examples, logits, folds)[-1]}
    Path(model_file).write_bytes(gzip.compress(json.dumps(model, separators=(",", ":")).encode(), mtime=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
