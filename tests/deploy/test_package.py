"""Each way to install mendgate gives a command that works away from the checkout."""

import shutil
import sys

import pytest

from mendgate import __version__
from tests.deploy.files import ROOT, run
from tools.generate.image_tag import DEPLOY, FILES, tagged

PIP = [sys.executable, "-m", "pip", "--quiet"]


def wheel(source):
    run(*PIP, "wheel", "--no-deps", "--wheel-dir", source.parent, source)
    return source.parent / f"mendgate-{__version__}-py3-none-any.whl"


def git_url(source):
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Release"]):
        run(*git, *step)
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("packaged", [wheel, git_url])
def test_an_installed_package_is_whole_and_runs_the_demo(tmp_path, packaged):
    source, target = tmp_path / "source", tmp_path / "environment"
    shutil.copytree(ROOT / "worker", source / "worker", ignore=lambda *_: ["__pycache__"])
    for name in (".gitignore", "README.md", "pyproject.toml"):
        shutil.copy(ROOT / name, source)
    run(sys.executable, "-m", "venv", "--without-pip", target)
    pinned = ["--constraint", ROOT / "constraints.txt", "--no-compile"]
    alone = {"cwd": tmp_path, "env": {"PYTHONPATH": ""}}
    run(*PIP, "--python", target / "bin/python", "install", *pinned, packaged(source), **alone)
    (packages,) = target.glob("lib/*/site-packages")
    assert files(packages / "mendgate") == files(source / "worker/mendgate")
    assert (packages / f"mendgate-{__version__}.dist-info").exists()
    shutil.rmtree(source)

    assert run(target / "bin/mendgate", "--version", **alone) == f"mendgate {__version__}\n"
    shown = run(target / "bin/mendgate", "demo", **alone)
    assert "cut-off-then-retried → repaired" in shown


def files(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", FILES)
def test_the_images_tag_is_the_release(name):
    text = (DEPLOY / name).read_text()
    assert __version__ in text and tagged(text) == text, "Run: make generate"
