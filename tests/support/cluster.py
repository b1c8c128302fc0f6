"""A user on the SLURM of tests/cluster/slurm.sh."""

import json
import subprocess
from contextlib import contextmanager

from support import warm
from support.data import ROOT
from support.project import wait_until, with_fault

#: The documented command, but for its first pause.
SLURM = ("--profile", str(ROOT / "profiles" / "slurm"), "--slurm-init-seconds-before-status-checks", "1")


class Cluster:
    def __init__(self, environment):
        self.environment = environment

    def ask(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, check=True).stdout

    def _environment(self, fault):
        return with_fault(*fault.split(), self.environment) if fault else self.environment

    def run(self, folder, *arguments, fault="", cores=None, fails=False, cold=False):
        return folder.run(*SLURM, *arguments, cores=cores, fails=fails, env=self._environment(fault), cold=cold)

    def started(self, folder, *arguments, fault="", cold=False):
        return folder.started(*SLURM, *arguments, cores=None, env=self._environment(fault), cold=cold)

    def corpusmill(self, folder, *arguments):
        command = [warm.python(), "-m", "corpusmill", *arguments]
        done = subprocess.run(command, cwd=folder.path, env=self.environment, capture_output=True, text=True)
        return done.stdout + done.stderr

    def status(self, folder):
        return json.loads(self.corpusmill(folder, "status", "--json"))

    def submitted(self, folder, fields="%k"):
        """Of each job that the folder has submitted in the last five minutes."""
        lines = self.ask(
            "squeue", "--all", "--array", "--noheader", "--states=all", "--sort=i", f"--format=%Z|{fields}"
        )
        return [line.partition("|")[2] for line in lines.splitlines() if line.startswith(f"{folder.path}|")]

    @contextmanager
    def closed(self, partition):
        """Its jobs wait meanwhile."""
        self.ask("scontrol", "update", f"PartitionName={partition}", "State=DOWN")
        try:
            yield
        finally:
            self.ask("scontrol", "update", f"PartitionName={partition}", "State=UP")


def in_partition(name):
    return "--default-resources", f"slurm_partition={name}"


def waiting_job(folder):
    """The SLURM job in which the fault `wait` holds a job."""
    return wait_until(lambda: (folder.path / "waiting").exists() and (folder.path / "waiting").read_text(), 120)


def console_of(folder):
    return (folder.path / "console.txt").read_text()
