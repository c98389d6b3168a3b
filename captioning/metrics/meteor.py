"""METEOR 1.5 (Denkowski and Lavie 2014), by the Java program that pycocoevalcap carries."""

import shutil
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.metadata import distribution

import numpy as np

from captioning.metrics.errors import Unavailable
from captioning.metrics.metric import Measured, Segment, Tokens

PATIENCE = 180  # seconds for one answer; the first waits for the paraphrase table to load


def meteor(
    segments: Sequence[Segment], documents: Sequence[Sequence[Tokens]]
) -> dict[str, Measured]:
    if not (java := shutil.which("java")):
        raise Unavailable("it needs Java, and no `java` is on the PATH; install Java 8 or later")
    process = _start(java)
    try:
        statistics = [
            _ask(process, "SCORE", [*map(_field, segment.references), _field(segment.caption)])[0]
            for segment in segments
        ]
        *captions, corpus = map(float, _ask(process, "EVAL", statistics, len(statistics) + 1))
    except BaseException as error:
        # An unread answer would be taken for the next caption's.
        _start.cache_clear()
        process.kill()
        with suppress(OSError):
            process.communicate()
        if isinstance(error, OSError | ValueError):
            raise Unavailable(f"its Java program, run by {java}, failed ({error})") from error
        raise
    return {"meteor": Measured(np.array(captions), corpus)}


@cache
def _start(java: str) -> "subprocess.Popen[str]":
    """Starting takes seconds, so one program serves this process, and ends with it."""
    jar = distribution("pycocoevalcap").locate_file("pycocoevalcap/meteor/meteor-1.5.jar")
    options = ["-Xmx2G", "-Duser.language=en", "-Duser.country=US", "-Dfile.encoding=UTF-8"]
    return subprocess.Popen(
        [java, *options, "-jar", "meteor-1.5.jar", "-", "-", "-stdio", "-l", "en", "-norm"],
        cwd=str(jar.parent),  # the program cannot find its data by a path that has a space
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        encoding="utf-8",
    )


def _field(tokens: Tokens) -> str:
    return " ".join(tokens).replace("|||", "")


def _ask(
    process: "subprocess.Popen[str]", verb: str, fields: Sequence[str], lines: int = 1
) -> list[str]:
    assert process.stdout
    watchdog = threading.Timer(PATIENCE, process.kill)
    watchdog.start()
    try:
        print(verb, *fields, sep=" ||| ", file=process.stdin, flush=True)
        answers = [process.stdout.readline().strip() for _ in range(lines)]
    finally:
        watchdog.cancel()
    if not all(answers):
        raise OSError("it stopped without an answer")
    return answers
