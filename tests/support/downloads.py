"""The download job, run in the test's own process."""

from corpusmill.config.loading import check_config
from corpusmill.download.receipt import downloaded_files
from corpusmill.download.stages import DOWNLOAD
from corpusmill.engine.paths import JobId
from corpusmill.engine.runner import Runner
from corpusmill.pipeline import open_project

QUICK = {"backoff_seconds": 0.001, "retries": 3, "timeout_seconds": 30}


class Downloads:
    """`Downloads(folder)(urls=[...])` runs the job for a source with those settings, and returns bytes by name."""

    def __init__(self, folder, name="web"):
        self.folder, self.name = folder, name
        self.cache = folder / "work" / "download" / name

    def __call__(self, network=None, **settings):
        self.configure(**settings, network=QUICK | (network or {}))
        DOWNLOAD.preflight(self.project)
        Runner(self.project).run(JobId("download", (self.name,)))
        return {file.name: file.path.read_bytes() for file in self.files}

    def configure(self, **settings):
        sources = {self.name: {"format": "text"} | settings}
        self.project = open_project(check_config({"output_dir": str(self.folder), "sources": sources}))
        return self.project

    @property
    def files(self):
        return downloaded_files(self.project.paths, self.name)

    @property
    def ledger(self):
        return self.project.ledger("download", self.name)

    @property
    def report(self):
        return DOWNLOAD.report(self.project, self.project.jobs("download"))["sources"][self.name]["download"]

    def everything_written(self):
        return b"".join(path.read_bytes() for path in self.folder.rglob("*") if path.is_file()).decode("latin-1")
