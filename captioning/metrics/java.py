"""Running the Java programs that pycocoevalcap carries."""

import shutil
import subprocess
from pathlib import Path

from captioning.metrics.errors import Unavailable
from captioning.metrics.files import cache_folder

# Seconds to start, and for each character of the input: far more than any of them needs.
PATIENCE, PATIENCE_A_CHARACTER = 180.0, 0.01
# Decimal commas break METEOR's protocol, and a Turkish locale its lower case.
OPTIONS = ("-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8", "-XX:-UsePerfData")


def java(arguments: list[str], folder: Path, text: str = "", size: int = 0) -> str:
    """The program's output. `size` is that of any input that it reads from a file."""
    if not (program := shutil.which("java")):
        raise Unavailable("it needs Java, and no `java` is on the PATH")
    seconds = PATIENCE + PATIENCE_A_CHARACTER * (len(text) + size)
    try:
        done = subprocess.run(
            [program, *OPTIONS, f"-Djava.io.tmpdir={cache_folder()}", *arguments],
            cwd=folder,
            input=text.encode(errors="replace"),
            capture_output=True,
            timeout=seconds,
        )
    except subprocess.TimeoutExpired as error:
        raise Unavailable(f"{program} gave no answer in {seconds:.0f} s") from error
    except OSError as error:
        raise Unavailable(f"{program} could not be run ({error})") from error
    if done.returncode:
        lines = (done.stderr or done.stdout).decode(errors="replace").splitlines()
        said = [line for line in lines if line[:1].strip()] or [f"exit status {done.returncode}"]
        raise Unavailable(f"{program} failed ({said[-1]})")
    return done.stdout.decode(errors="replace")
