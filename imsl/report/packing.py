"""Data inside the page: gzipped, and in base64, in which no text can be taken for markup. `unpack.js` reads it."""

import base64
import gzip
import io
import shutil
from typing import BinaryIO


def pack(source: BinaryIO) -> str:
    """Equal bytes give an equal result. The source is never in memory all at once."""
    compressed = io.BytesIO()
    with gzip.GzipFile(fileobj=compressed, mode="wb", compresslevel=6, mtime=0) as stream:
        shutil.copyfileobj(source, stream)
    return base64.b64encode(compressed.getbuffer()).decode()
