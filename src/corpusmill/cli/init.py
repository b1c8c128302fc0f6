"""`corpusmill init`: a project folder in which plain `snakemake` works."""

from pathlib import Path

from corpusmill.cli.workspace import HOME
from corpusmill.errors import UserError

EXAMPLE = "example"
_CONFIG = Path("config", "config.yaml")
_SCHEMA = Path("config", "schema.json")
_INCLUDE = "corpusmill.snakefile()"
_SNAKEFILE = f"""\
# The rules come from the installed package, so upgrading it updates them. Add rules of your own at the end.
import corpusmill


include: {_INCLUDE}


# Snakemake takes no default target from an included file.
rule results:
    default_target: True
    input:
        rules.all.input,
"""


def recipes() -> dict[str, Path]:
    others = {file.stem: file for file in sorted(HOME.glob("config/*.yaml")) if file != HOME / _CONFIG}
    return {EXAMPLE: HOME / _CONFIG} | others


def summary_of(recipe: Path) -> str:
    """The first sentence of its opening comment."""
    comments = [line[1:].strip() for line in recipe.read_text(encoding="utf-8").splitlines() if line.startswith("#")]
    return " ".join(line for line in comments if "$schema" not in line).partition(". ")[0]


def initialise(folder: Path, recipe: str | None) -> list[str]:
    """Write the files that are missing, and return what to tell the user. Only the schema is ever replaced."""
    name = (recipe or EXAMPLE).lower().removesuffix(".yaml")
    if name not in recipes():
        raise UserError(f"There is no recipe {recipe!r}. Choose one of: {', '.join(recipes())}.")
    files = {Path("Snakefile"): _SNAKEFILE.encode()} | _packaged("profiles")
    config, settings = _CONFIG, recipes()[name].read_bytes()
    if recipe or not (folder / _CONFIG).exists():
        if _differs(folder / _CONFIG, settings):
            config = _CONFIG.with_stem(name)
        files |= {config: settings} | (_packaged("example") if name == EXAMPLE else {})

    lines = []
    for path, content in files.items():
        if _differs(folder / path, content):
            lines.append(f"kept your {path}, which differs from this version's")
        elif not (folder / path).exists():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(content)
            lines.append(f"wrote {path}")
    (folder / _SCHEMA).write_bytes((HOME / _SCHEMA).read_bytes())

    option = "" if config == _CONFIG else f" --configfile {config}"
    if folder.resolve() != HOME and _INCLUDE not in (folder / "Snakefile").read_text(errors="replace"):
        return [*lines, "", f"Your Snakefile does not use corpusmill yet. Add these lines to it:\n\n{_SNAKEFILE}"]
    return [*lines, "", f"Next: edit {config}, try `corpusmill estimate{option}`, then `corpusmill run{option}`."]


def _packaged(folder: str) -> dict[Path, bytes]:
    # Installers compile the example's script.
    files = (file for file in sorted((HOME / folder).rglob("*")) if file.is_file() and file.suffix != ".pyc")
    return {file.relative_to(HOME): file.read_bytes() for file in files}


def _differs(path: Path, content: bytes) -> bool:
    return path.exists() and path.read_bytes() != content
