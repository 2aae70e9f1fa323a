"""Times a command as a whole process."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HEADER = "| input | job | seconds | peak MB |\n|---|---|--:|--:|"


def timed(label: str, job: str, *arguments: object, fails: bool = False) -> None:
    """Prints one row. Peak memory is the largest process's, and never reads below this script's own."""
    line = [str(Path(sys.executable).with_name("forwardcheck")), *map(str, arguments)]
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=errors)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        if bool(status) != fails:
            errors.seek(0)
            sys.exit(f"{' '.join(line)} ended with {status}:\n{errors.read().decode()}")
    print(f"| {label} | {job} | {seconds:.2f} | {usage.ru_maxrss / 1024:,.0f} |", flush=True)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 1e6
