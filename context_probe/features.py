"""A frozen backbone's pooled states, kept on disk: an input is read once for all epochs, seeds, ranks and systems."""

import hashlib
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from imsl.core.batch import Pack

SECONDS_TO_WAIT = 600  # for another process that is writing


class FeatureStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __call__(self, pack: Pack, compute: Callable[[Pack], Tensor]) -> Tensor:
        """[sequences, hidden]. `compute` is given only the sequences that the store lacks."""
        tokens = torch.stack([pack.ids, pack.marks], 1).cpu().split(list(pack.lengths))
        keys = [hashlib.sha256(sequence.numpy().tobytes()).digest() for sequence in tokens]
        with closing(sqlite3.connect(self.path, timeout=SECONDS_TO_WAIT)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS features (key BLOB PRIMARY KEY, vector BLOB)")
            query = "SELECT key, vector FROM features WHERE key = ?"
            known = {key: vector for wanted in keys for key, vector in database.execute(query, (wanted,))}
            if missing := [place for place, key in enumerate(keys) if key not in known]:
                vectors = compute(pack.select(missing)).cpu().numpy()
                new = {keys[place]: vector.tobytes() for place, vector in zip(missing, vectors, strict=True)}
                with database:
                    database.executemany("INSERT OR IGNORE INTO features VALUES (?, ?)", new.items())
                known |= new
        return torch.from_numpy(np.stack([np.frombuffer(known[key], np.float32) for key in keys])).to(pack.ids.device)
