"""The files under deploy/, and the programs that read them."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"


def program(name):
    folders = os.pathsep.join([str(ROOT / ".cache/tools/bin"), os.environ["PATH"]])
    return shutil.which(name, path=folders) or pytest.skip(f"No {name}. Get it with: .ci/tools")


def run(*command, env=None, **options):
    done = subprocess.run(
        command, env=os.environ | (env or {}), capture_output=True, text=True, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def documents(name):
    return list(yaml.safe_load_all((DEPLOY / name).read_text()))


def rules():
    (group,) = documents("prometheus/alerts.yml")[0]["groups"]
    return group["rules"]


def scaler_queries():
    triggers = documents("kubernetes/scaling.yaml")[0]["spec"]["triggers"]
    return {trigger["name"]: trigger["metadata"]["query"] for trigger in triggers}
