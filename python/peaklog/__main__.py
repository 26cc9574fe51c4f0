"""`python -m peaklog`: the `peaklog` command, for an environment whose scripts are not on `PATH`."""

import os
import sys
from importlib.metadata import distribution

if __name__ == "__main__":
    installed = distribution("peaklog").files or ()
    [command] = (str(file.locate()) for file in installed if file.name == "peaklog")
    os.execv(command, [command, *sys.argv[1:]])
