"""Run a job with this copy of corpusmill, also in a conda environment that holds only its dependencies.

Putting the package's folder on the path would also bring in the libraries that are installed beside it.
"""

import gc
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec
from pathlib import Path

if __name__ == "__main__":
    # Imports leave no garbage, and the search for it costs a tenth of a small job. `script.run` turns it on again.
    gc.disable()
    spec = PathFinder.find_spec("corpusmill", [str(Path(__file__).parents[2])])
    assert spec and spec.loader
    package = sys.modules["corpusmill"] = module_from_spec(spec)
    spec.loader.exec_module(package)
    from corpusmill.workflow.script import run

    run()
