"""Run a script with this copy of corpusmill in a conda environment that holds only its dependencies.

Putting the package's folder on the path would also bring in the libraries that are installed beside it.
"""

import runpy
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    spec = PathFinder.find_spec("corpusmill", [str(Path(__file__).parents[2])])
    assert spec and spec.loader
    package = sys.modules["corpusmill"] = module_from_spec(spec)
    spec.loader.exec_module(package)
    del sys.argv[0]
    runpy.run_path(sys.argv[0], run_name="__main__")
