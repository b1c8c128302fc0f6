import os

# Every job starts an interpreter, which takes several times longer without bytecode.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
