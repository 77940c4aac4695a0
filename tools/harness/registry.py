"""A real schema registry on loopback. Apicurio serves Confluent's API, less the look-up by GUID."""

import subprocess
import tarfile
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx

from tools.broker.jars import CACHE
from tools.broker.node import QUICK_START, free_port
from tools.harness.commands import eventually

VERSION = "2.3.1.Final"


def runner():
    """Its jar, which Maven fetches once."""
    folder = CACHE / f"apicurio-{VERSION}"
    if not folder.exists():
        CACHE.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            artifact = f"-Dartifact=io.apicurio:apicurio-registry-app:{VERSION}:tar.gz:all"
            fetch = ["mvn", "-q", "-B", "dependency:copy", artifact, f"-DoutputDirectory={scratch}"]
            subprocess.run(fetch, cwd=scratch, check=True)
            with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
                archive.extractall(Path(scratch, "whole"), filter="data")
            Path(scratch, "whole").rename(folder)
    return next(folder.glob("*runner.jar"))


@contextmanager
def real_registry(folder):
    """The address of its Confluent API."""
    port = free_port()
    url = f"http://127.0.0.1:{port}/apis/ccompat/v6"
    java = ["java", "-Xmx384m", *QUICK_START, "-Dquarkus.http.host=127.0.0.1"]
    java += [f"-Dquarkus.http.port={port}", "-jar", runner()]

    def answers():
        with suppress(httpx.HTTPError):
            return httpx.get(f"{url}/subjects").is_success

    with (
        (folder / "registry.log").open("wb") as log,
        subprocess.Popen(java, cwd=folder, stdout=log, stderr=log) as process,
    ):
        try:
            eventually(answers, 150)
            yield url
        finally:
            process.kill()
