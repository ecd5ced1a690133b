"""Reading the files that W&B writes offline."""

import json
import struct
from types import SimpleNamespace

from wandb.proto.wandb_internal_pb2 import Record

BLOCK, HEADER = 32768, 7  # LevelDB's log format: chunks of checksum, length and kind that never cross a block
ENDS_RECORD = (1, 4)


def records(file):
    content, place, pending = file.read_bytes(), HEADER, b""
    while place + HEADER <= len(content):
        if BLOCK - place % BLOCK < HEADER:
            place += BLOCK - place % BLOCK
            continue
        _, length, kind = struct.unpack_from("<IHB", content, place)
        pending += content[place + HEADER : place + HEADER + length]
        place += HEADER + length
        if kind in ENDS_RECORD:
            yield Record.FromString(pending)
            pending = b""


def values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def offline_runs(folder):
    runs = []
    for file in sorted(folder.glob("**/offline-run-*/*.wandb")):
        found = list(records(file))
        start = next(record.run for record in found if record.HasField("run"))
        runs.append(
            SimpleNamespace(
                id=start.run_id,
                name=start.display_name,
                group=start.run_group,
                tags=list(start.tags),
                step_metrics=[record.metric.step_metric for record in found if record.HasField("metric")],
                job_type=start.job_type,
                config=values(start.config.update),
                history=[values(record.history.item) for record in found if record.HasField("history")],
                exit_code=next((record.exit.exit_code for record in found if record.HasField("exit")), None),
            )
        )
    return runs
