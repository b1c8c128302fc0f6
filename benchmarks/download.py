"""What the download job costs in CPU and memory, against a server on loopback.

python benchmarks/download.py [--gigabytes 1] [--files 10000]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from corpusmill.config.loading import check_config
from corpusmill.download.stages import DOWNLOAD
from corpusmill.pipeline import open_project

SCRIPT = Path(__file__).resolve().parents[1] / "scripts" / "download.py"


class Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass


def measure(label, folder, urls):
    folder.mkdir()
    (folder / "urls.txt").write_text("\n".join(urls))
    config = {"output_dir": str(folder), "sources": {"web": {"format": "text", "url_list": str(folder / "urls.txt")}}}
    (folder / "config.json").write_text(json.dumps(config))
    command = [sys.executable, SCRIPT, folder / "config.json", "web"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | {"no_proxy": "127.0.0.1"})
    project = open_project(check_config(config))
    usage = project.ledger("download", "web").usage
    estimate = DOWNLOAD.cost.memory_mb(project.job("download", source="web"))
    print(f"{label:>24}: {usage.cpu_seconds:6.1f} CPU s, peak {usage.peak_mb} MB of {estimate:.0f} estimated")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--files", type=int, default=10_000)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / "small").write_bytes(os.urandom(1000))
        with (folder / "large").open("wb") as file:
            file.truncate(int(arguments.gigabytes * 1e9))
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            root = f"http://127.0.0.1:{server.server_port}"
            measure("one file of 1 kB", folder / "one", [f"{root}/small"])
            measure(f"one file of {arguments.gigabytes:g} GB", folder / "big", [f"{root}/large"])
            urls = [f"{root}/small?n={number}" for number in range(arguments.files)]
            measure(f"{arguments.files:,} files of 1 kB", folder / "many", urls)
            server.shutdown()


if __name__ == "__main__":
    main()
