"""Runs Python with the given arguments, and prints its seconds and peak megabytes.

A process of its own, since a child's peak starts at its parent's, and a benchmark can be large.
"""

import resource
import subprocess
import sys
import time

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(time.perf_counter() - started, peak / (2**20 if sys.platform == "darwin" else 2**10))
    sys.exit(status)
