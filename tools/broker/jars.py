"""Fetch Apache Kafka's jars from Maven Central, once."""

import os
import shutil
import subprocess
from pathlib import Path

CACHE = Path(__file__).parents[2] / ".cache"
POM = Path(__file__).with_name("pom.xml")
# Not 4.3.1, which can leave a transaction open for good: see docs/architecture.md.
VERSIONS = ("4.2.1", "4.1.2", "4.1.1")


class NoBrokerError(Exception):
    pass


def classpath(pom=POM, name="kafka", versions=VERSIONS):
    """The class path of the first Kafka version that Maven can fetch."""
    versions = [os.environ["KAFKA_VERSION"]] if "KAFKA_VERSION" in os.environ else versions
    folders = {version: CACHE / f"{name}-{version}" for version in versions}
    cached = [folder for folder in folders.values() if folder.exists()]
    if missing := [t for t in (["java"] if cached else ["java", "mvn"]) if not shutil.which(t)]:
        raise NoBrokerError(
            f"Real Kafka needs {' and '.join(missing)}. Install Java 17 and Maven "
            "(apt install default-jre-headless maven), or set KAFKA_BOOTSTRAP to a broker."
        )
    if cached:
        return f"{cached[0]}/*"
    for version, folder in folders.items():
        partial = folder.with_name(f"{folder.name}.{os.getpid()}")
        command = ["mvn", "-q", "-B", "-f", pom, "dependency:copy-dependencies"]
        command += [f"-Dkafka.version={version}", f"-DoutputDirectory={partial}"]
        done = subprocess.run([*command, "-DincludeScope=runtime"], capture_output=True, text=True)
        if done.returncode == 0:
            try:
                partial.rename(folder)
            except OSError:
                if not folder.exists():
                    raise
                shutil.rmtree(partial)  # Another test process fetched them meanwhile.
            return f"{folder}/*"
    raise RuntimeError(f"Maven fetched none of Kafka {', '.join(versions)}:\n{done.stdout[-2000:]}")
