"""The `corpusmill` command. Each subcommand imports what it needs, so that `--help` answers at once."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, is_dataclass
from functools import wraps
from itertools import chain, islice
from pathlib import Path
from typing import Any

import click

from corpusmill.base.facts import as_json as plain_facts
from corpusmill.base.messages import CONTROL, printable, spelled_out
from corpusmill.errors import UserError

#: `status` tells a run that is not over from one that failed (1) and from a wrong command line (2).
UNFINISHED = 3
_NUMBER = click.IntRange(0, 10**15)


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise click.ClickException(str(error)) from None
    except click.ClickException as error:  # It repeats the arguments.
        vars(error)["message"] = printable(error.message)
        raise
    except BrokenPipeError:  # click ends quietly.
        raise
    except OSError as error:
        problem = f"Cannot use {error.filename}: {error.strerror}." if error.filename else str(error)
        raise click.ClickException(printable(problem)) from None


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _plain_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _plain_errors():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


class _Forwarding(click.Command):
    """A command whose arguments keep their `--`. click drops the first, so it gets one of its own."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        return super().parse_args(ctx, [*args[:end], "--", *args[end:]])


@dataclass(frozen=True)
class _Options:
    """The options that say which run is meant, and how to answer."""

    configfiles: tuple[Path, ...]
    output_dir: Path | None
    as_json: bool

    @property
    def folder(self) -> Path:
        from corpusmill.cli.workspace import output_folder

        return output_folder(self.configfiles, self.output_dir)

    def answer(self, value: object, lines: Iterable[str], show: Callable[[str], str] = printable) -> None:
        """One line of JSON, or text in which a corpus cannot give orders to the terminal."""
        if self.as_json:
            click.echo(CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", _as_json(value)).encode())
        else:
            click.echo(show("\n".join(lines)))


def _fields(record: Any) -> Any:
    return asdict(record) if is_dataclass(record) and not isinstance(record, type) else plain_facts(record)


def _as_json(value: object) -> str:
    """The value as JSON. Unlike orjson, this takes the name of a file that is not UTF-8."""
    return json.dumps(value, default=_fields, ensure_ascii=False, separators=(",", ":"))


_json_option = click.option("--json", "as_json", is_flag=True, help="Answer in JSON.")


def _about_a_run(command: Callable[..., None]) -> Callable[..., None]:
    @click.option(
        "--configfile",
        multiple=True,
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        help="The config, in place of config/config.yaml. Later ones override earlier ones.",
    )
    @click.option("--output-dir", "-o", type=Path, help="The output folder, in place of the config's.")
    @_json_option
    @wraps(command)
    def with_options(configfile: tuple[Path, ...], output_dir: Path | None, as_json: bool, **others: Any) -> None:
        command(_Options(configfile, output_dir, as_json), **others)

    return with_options


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="corpusmill")
def main() -> None:
    """From raw corpora to tokenized pretraining shards.

    In an empty folder, `corpusmill init` and then `corpusmill run` build the example.
    """


@main.command()
@click.argument("recipe", required=False)
@click.option("--list", "only_list", is_flag=True, help="List the recipes and write nothing.")
def init(recipe: str | None, only_list: bool) -> None:
    """Make the current folder a project.

    Writes a Snakefile, the profiles and the config of RECIPE; by default, that of a small example that runs offline.
    Your files are never overwritten.
    """
    from corpusmill.cli.init import initialise, recipes, summary_of

    listed = (f"{name:<20}{summary_of(file)}" for name, file in recipes().items())
    click.echo("\n".join(listed if only_list else initialise(Path(), recipe)))


@main.command()
@_about_a_run
@click.option("--sample-mb", default=8.0, type=click.FloatRange(0, min_open=True), help="Input to try, per source.")
def estimate(options: _Options, sample_mb: float) -> None:
    """Predict a run from a small sample.

    Sends a sample of each source through the real stages, and predicts documents, tokens, drop reasons, disk, memory
    and core-hours. Of remote files it fetches only a few beginnings. It writes nothing to the output folder.
    Exits with 1 if it foresees that the run will stop.
    """
    from corpusmill.cli.workspace import configured
    from corpusmill.estimate import estimate_run

    project = configured(options.configfiles, options.output_dir)
    found = estimate_run(project, sample_mb, lambda step: click.echo(step, err=True))
    options.answer(found, found.lines())
    raise SystemExit(1 if found.stops else 0)


@main.command(cls=_Forwarding, context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[SNAKEMAKE OPTIONS]...")
def run(arguments: tuple[str, ...]) -> None:
    """Run Snakemake, and show progress by stage.

    All options go to Snakemake, such as `--cores 8`, `--configfile FILE` and `--profile profiles/slurm`. Without
    `--cores` or a profile it uses all cores. The exit code is Snakemake's.
    """
    from corpusmill.cli.run import run_workflow

    raise SystemExit(run_workflow(arguments))


@main.command()
@_about_a_run
def status(options: _Options) -> None:
    """List what is done, queued, running and failed.

    It describes the folder's latest run. With --configfile, it shows what a run with that config has left to do.
    Exits with 0 if the run is finished, 1 if a job failed, and 3 otherwise.
    """
    from corpusmill.cli.status import status_of
    from corpusmill.cli.workspace import configured, edit_notice, latest_run

    latest = None if options.configfiles else latest_run(options.folder)
    found = status_of(latest or configured(options.configfiles, options.output_dir))
    options.answer(found, [*found.lines(), *(edit_notice(latest) if latest else ())])
    raise SystemExit(1 if found.failed else 0 if found.state == "finished" else UNFINISHED)


@main.group()
def inspect() -> None:
    """Read and search shards, and trace tokens and documents."""


@inspect.command("shard")
@click.argument("target")
@_about_a_run
@click.option("--start", default=0, type=_NUMBER, help="The first one to print, counted from 0.")
@click.option("--count", "-n", default=3, type=_NUMBER, help="How many to print; 0 means all.")
def inspect_shard(options: _Options, target: str, start: int, count: int) -> None:
    """Print documents or examples as text.

    TARGET is a shard's name, such as train_00000, or any token, Parquet, BERT or ELECTRA file.
    """
    from corpusmill.cli.inspect import contents, entry_lines

    entry = None
    for entry in islice(contents(options.folder, target, start), count or None):
        options.answer(entry, entry_lines(entry), spelled_out)
    if entry is None:
        raise UserError(f"{target} ends before number {start:,}. Give a lower --start.")


@inspect.command("token")
@click.argument("target")
@click.argument("position", type=click.IntRange(0))
@_about_a_run
def inspect_token(options: _Options, target: str, position: int) -> None:
    """Trace a token to its source file and record.

    TARGET is a shard's name, or a file of tokens. POSITION counts its tokens from 0.
    """
    from corpusmill.cli.inspect import trace, trace_lines

    found = trace(options.folder, target, position)
    options.answer(found, trace_lines(found), spelled_out)


@inspect.command("find")
@click.argument("wanted", metavar="ID_OR_TITLE")
@_about_a_run
def inspect_find(options: _Options, wanted: str) -> None:
    """Say whether a document was kept, and if not, why.

    It matches the document's id, its whole title in any letter case, the `id` field of its input, its URL in any
    spelling, or the name of a file that is one document or was left out. It looks in the folders that this one extends
    too. Exits with 1 if nothing matches.
    """
    from corpusmill.api.catalog import Catalog
    from corpusmill.cli.inspect import fate_lines
    from corpusmill.cli.workspace import require_run
    from corpusmill.corpus.earlier import earlier_runs

    wanted = wanted.encode(errors="replace").decode()  # The terminal may not send UTF-8.
    project, fate = require_run(options.folder), None
    for run in (project, *reversed(earlier_runs(project))) if wanted.strip() else ():
        for fate in map(asdict, Catalog(run).find(wanted.strip())):
            heading = [f"In {run.paths.root}:"] if project.config.extends else []
            options.answer(fate | {"folder": str(run.paths.root)}, [*heading, *fate_lines(fate)])
    if fate is None:
        raise UserError(
            f"No document that {options.folder} has read has the id, title, URL or file name {wanted!r}. A title must "
            "be given whole, and `-o` names another folder."
        )


@inspect.command("dropped")
@click.argument("reason")
@_about_a_run
@click.option("--count", "-n", default=10, type=_NUMBER, help="How many to print; 0 means all.")
@click.option("--source", "sources", multiple=True, help="Only those of this source.")
@click.option("--seed", default=0, type=_NUMBER, help="Another seed draws another sample.")
@click.option("--full", "in_full", is_flag=True, help="Print whole texts. --json always does.")
def inspect_dropped(options: _Options, reason: str, in_full: bool, **sample: Any) -> None:
    """Print a sample of the documents that one reason took.

    REASON is one of the report's, such as too_short. Each document has the measured value beside the threshold. Exits
    with 1 if there is none.
    """
    from corpusmill.api.catalog import Catalog
    from corpusmill.api.dropped import dropped_documents
    from corpusmill.cli.inspect import dropped_lines
    from corpusmill.cli.workspace import require_run

    catalog, document = Catalog(require_run(options.folder)), None
    for document in dropped_documents(catalog, reason, **sample):
        options.answer(document, dropped_lines(document, in_full=in_full), spelled_out)
    if document is None:
        found = ", ".join(f"{name} ({count:,})" for name, count in catalog.reasons(sample["sources"]).most_common())
        raise UserError(f"No document that may be shown was dropped as {reason!r}. The reasons are: {found or 'none'}.")


@inspect.command("grep")
@click.argument("phrase")
@_about_a_run
@click.option("--regex", "-E", is_flag=True, help="PHRASE is a regular expression, in RE2's syntax.")
@click.option("--ignore-case", "-i", is_flag=True, help="Match capitals and small letters alike.")
@click.option("--count", "-c", is_flag=True, help="Count the documents by source and split, with their repeats.")
@click.option("--takedown", is_flag=True, help="Print a line for a `remove` list for each document.")
@click.option("--cores", type=click.IntRange(1, 4096), help="How many to use. By default, all.")
def inspect_grep(
    options: _Options, phrase: str, regex: bool, ignore_case: bool, count: bool, takedown: bool, cores: int | None
) -> None:
    """Find the documents in the shards that hold a phrase.

    Any white space matches any other, and curly quotation marks match straight ones. It searches the folders that this
    one extends too. Exits with 1 if nothing matches.
    """
    from corpusmill.api.phrases import Phrase
    from corpusmill.api.searching import search
    from corpusmill.base.no_pandas import keep_pandas_out
    from corpusmill.cli import grep

    if count and takedown:
        raise click.UsageError("Choose one of --count and --takedown.")
    keep_pandas_out()
    folders, wanted = (
        grep.folders_of(options.folder),
        Phrase(phrase.encode(errors="replace").decode(), regex, ignore_case),
    )
    for entry in grep.overwritten_entries(options.folder) if takedown else ():
        click.echo(entry)
    hits = search(folders, wanted, cores, quotes=not (count or takedown))
    if (first := next(hits, None)) is None:
        if count and options.as_json:
            options.answer({"documents": 0, "counts": []}, [])
        raise UserError(grep.no_match(folders, wanted))
    for found, lines in grep.answers(
        chain([first], hits), count=count, takedown=takedown, names_folder=len(folders) > 1
    ):
        options.answer(found, lines, spelled_out)


@inspect.command("contaminated")
@_about_a_run
def inspect_contaminated(options: _Options) -> None:
    """List the documents that quote an evaluation item, each with the shared words and that item."""
    from corpusmill.api.catalog import Catalog
    from corpusmill.cli.inspect import fate_lines
    from corpusmill.cli.workspace import require_run

    for fate in Catalog(require_run(options.folder)).contaminated():
        options.answer(fate, fate_lines(asdict(fate)))


@main.command()
@click.argument("folder", required=False, type=click.Path(exists=True, file_okay=False, path_type=Path))
@_about_a_run
def verify(options: _Options, folder: Path | None) -> None:
    """Check an output folder, or a copy, against SHA256SUMS.

    FOLDER is by default the config's `output_dir`. Exits with 1 if a file is missing or changed.
    """
    from corpusmill.cli.verify import verify_folder

    verdict = verify_folder(folder or options.folder)
    options.answer(verdict, verdict.lines())
    raise SystemExit(0 if verdict.ok else 1)


@main.command()
@click.argument("folders", nargs=-1, type=click.Path(exists=True, file_okay=False, path_type=Path), metavar="A B...")
@_json_option
def compare(folders: tuple[Path, ...], as_json: bool) -> None:
    """Set finished output folders side by side.

    Shows the settings that differ, tokens and epochs by source, drops by reason, and bytes per token. Of each folder
    it needs only report.json. Where work/ is there too, it counts the documents that one folder holds
    out and another trains on.
    """
    from corpusmill.cli.compare import compare_folders

    if len(folders) < 2:
        raise click.UsageError("Name two or more output folders.")
    found = compare_folders(folders)
    _Options((), None, as_json).answer(found, found.lines())


@main.command()
@_about_a_run
@click.option("--dry-run", "-n", is_flag=True, help="Say what it would free and cost, and delete nothing.")
@click.option("--keep", multiple=True, metavar="STAGE", help="Keep this stage's files, such as `clean` or `shard`.")
def tidy(options: _Options, dry_run: bool, keep: tuple[str, ...]) -> None:
    """Free the work files of a finished run.

    The run stays finished, downloads are kept, and `inspect` still works. It says what later changes will then cost.
    """
    from corpusmill.cli.tidy import tidy_up
    from corpusmill.cli.workspace import require_run

    done = tidy_up(require_run(options.folder), keep, dry_run=dry_run)
    options.answer(done, done.lines())


@main.command()
@click.option("--markdown", is_flag=True, help="Print the settings reference instead.")
def schema(markdown: bool) -> None:
    """Print the config's JSON Schema."""
    from corpusmill.cli.schema import reference_text, schema_text

    click.echo((reference_text() if markdown else schema_text()).encode(), nl=False)
