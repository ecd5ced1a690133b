"""Just enough of a W&B server, on loopback, for a run to start, log and end."""

import gzip
import json
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.servers import running

# An account that has turned code saving on.
VIEWER = {"id": "1", "entity": "me", "flags": '{"code_saving_enabled": true}'}


@dataclass
class State:
    """What a test may change while the server runs, and the runs that were `started`."""

    address: str = ""
    deleted: set[str] = field(default_factory=set)  # ids of runs
    deleted_status: int = 410
    stream_status: int = 200  # of the requests that carry the curves
    started: list[dict] = field(default_factory=list)


@contextmanager
def wandb_server():
    state = State()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if self.path.endswith("file_stream"):
                self.reply(state.stream_status, {})
                return
            if self.headers.get("Content-Encoding") == "gzip":
                body = gzip.decompress(body)
            request = json.loads(body)
            if "upsertBucket" in request["query"]:
                self.start_run(request["variables"])
            elif "createRunFiles" in request["query"]:
                self.reply(200, {"data": {"createRunFiles": {"runID": "1", "uploadHeaders": [], "files": []}}})
            else:
                self.reply(200, {"data": {"viewer": VIEWER}})

        def start_run(self, run):
            if run["name"] in state.deleted:
                message = f"run {run['name']} was previously created and deleted; try a new run id"
                self.reply(state.deleted_status, {"errors": [{"message": message}]})
                return
            state.started.append(run)
            project = {"name": run["project"], "entity": {"name": run["entity"] or "me"}}
            bucket = {"id": "1", "name": run["name"], "project": project}
            self.reply(200, {"data": {"upsertBucket": {"bucket": bucket}}})

        def reply(self, status, content):
            body = json.dumps(content).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with running(Handler) as state.address:
        yield state
