"""Makes one real job misbehave just after it starts. Python loads this from PYTHONPATH; see `with_fault`."""

import os
import signal
import sys
import time
from pathlib import Path

JOB, _, ACTION = os.environ["FAULT"].partition(" ")
held = []


def misbehave(event, arguments):
    if event != "os.mkdir" or held or f"/scratch/{JOB}" not in str(arguments[0]):
        return
    held.append(True)
    if ACTION == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    elif ACTION == "wait":
        Path("waiting").write_text(os.environ.get("SLURM_JOB_ID", "local"))
        deadline = time.time() + 600
        while Path("waiting").exists() and time.time() < deadline:
            time.sleep(0.1)
    elif ACTION == "swell":
        # Passes the request of the first attempt, whatever that was.
        first = Path("first-request")
        if not first.exists():
            first.write_text(next(word for word in sys.argv if word.startswith("--mem-mb=")).partition("=")[2])
        held.append(b"x" * ((int(first.read_text()) - 150) << 20))
        time.sleep(8)
        held.pop()


sys.addaudithook(misbehave)
