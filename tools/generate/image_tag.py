"""Write the release into the files under deploy/ that name the image. `make generate` runs this."""

import re
from pathlib import Path

from mendgate import __version__

DEPLOY = Path(__file__).parents[2] / "deploy"
FILES = ("Dockerfile", "compose.yaml", "kubernetes/kustomization.yaml")


def tagged(text):
    return re.sub(r"(?<= )(mendgate:|newTag: )\d\S*", rf"\g<1>{__version__}", text)


if __name__ == "__main__":
    for name in FILES:
        (DEPLOY / name).write_text(tagged((DEPLOY / name).read_text()))
