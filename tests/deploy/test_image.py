"""The Dockerfile's own install steps, in an empty folder. No container engine is needed."""

import os
import re
import shutil
import sys
from pathlib import Path

import pytest

from tests.deploy.files import DEPLOY, ROOT, run
from tests.support.records import encode, exact, output


def stages():
    """Each stage's instructions, as pairs of a verb and the rest."""
    text = re.sub(r"(?m)^#.*\n|\\\n", "", (DEPLOY / "Dockerfile").read_text())
    return [re.findall(r"(?m)^([A-Z]+) (.*)", stage) for stage in text.split("FROM ")[1:]]


@pytest.mark.slow
def test_the_install_steps_give_a_command_that_needs_no_source(tmp_path):
    source, target = tmp_path / "src", tmp_path / "opt"
    source.mkdir()
    admitted = re.findall(r"(?m)^!(.*)", (ROOT / ".dockerignore").read_text())
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    for verb, rest in stages()[0]:
        if verb == "COPY":
            *names, to = rest.split()
            assert set(names) <= set(admitted)
            for name in names:
                copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
                copy(ROOT / name, source / to)
        elif verb == "RUN":
            step = rest.replace("/opt/mendgate", str(target))
            run("sh", "-c", step, cwd=source, env={"PATH": path, "EXTRAS": "", "PYTHONPATH": ""})
    shutil.rmtree(source)

    alone = {"cwd": tmp_path, "env": {"PYTHONPATH": ""}}
    failure = encode(output()).decode()
    result = run(target / "bin/mendgate", "check", "-", "--json", input=failure, **alone)
    assert exact(result)["route"] == "repaired"
    (package,) = target.glob("lib/*/site-packages/mendgate")
    for file in (ROOT / "worker/mendgate").rglob("*.*"):
        if "__pycache__" not in file.parts:
            assert (package / file.relative_to(ROOT / "worker/mendgate")).exists()
    assert not (target / "bin/pytest").exists()


def test_it_runs_as_a_user_that_kubernetes_can_tell_from_root():
    user = dict(stages()[-1])["USER"]
    assert all(int(number) > 0 for number in user.split(":"))
