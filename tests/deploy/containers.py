"""Build and run images with buildah, which needs root but no engine and no registry."""

import ctypes
import os
import shutil
import ssl
import subprocess
import sys
from ast import literal_eval
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.deploy.files import program, run

_NEW_NETWORK = 0x40000000  # CLONE_NEWNET. os.unshare and os.setns need Python 3.12.
# What debootstrap leaves in a system about the machine that made it, and its mirror.
_TRACES = (
    "etc/apt/sources.list etc/hostname etc/resolv.conf var/cache/apt var/lib/apt/lists var/log"
)
# The vfs driver copies every file for each layer and each container.
_BALLAST = "usr/share/doc usr/share/locale usr/share/man"


class Buildah:
    """All that it stores is under `folder`."""

    def __init__(self, folder):
        self.folder = folder
        self.command = [program("buildah"), "--storage-driver", "vfs"]
        self.command += ["--root", folder / "images", "--runroot", folder / "running"]

    def __call__(self, *arguments, **options):
        return run(*self.command, *arguments, **options).strip()

    def debian_with_python(self):
        """An image to stand for the official one of Python, from this machine's Debian mirror."""
        suite, mirror = debian_mirror()
        container = self("from", "scratch")
        root = Path(self("mount", container))
        packages = "--include=python-is-python3,python3-pip,python3-venv"
        run(program("debootstrap"), "--variant=minbase", packages, suite, root, mirror)
        run("rm", "-rf", *_TRACES.split(), *_BALLAST.split(), cwd=root)
        # buildah would follow the absolute link out of the image, and mount a volume there.
        run("ln", "-sfn", "../run", "var/run", cwd=root)
        return self("commit", "--rm", "--quiet", container, "base")

    def build(self, dockerfile, context, tag, base):
        """pip's index and certificates are mounted for each step, so no layer holds them."""
        settings = self.folder / "pip"
        settings.mkdir()
        own = pip_settings()
        certificates = own.pop("cert", ssl.get_default_verify_paths().cafile)
        shutil.copy(certificates, settings / "ca.pem")
        lines = [f"{name} = {' '.join(value.split())}" for name, value in own.items()]
        lines = ["[global]", "cert = /etc/xdg/pip/ca.pem", *lines]
        (settings / "pip.conf").write_text("\n".join(lines))
        options = ["--isolation=chroot", "--pull-never", f"--volume={settings}:/etc/xdg/pip:ro"]
        self("build", *options, "--build-arg", f"BASE={base}", "-f", dockerfile, "-t", tag, context)

    @contextmanager
    def started(self, container, options, command, log):
        """buildah's process, which ends as the command does. A signal to it kills the command."""
        whole = [*self.command, "run", "--isolation", "chroot", *options, container, "--", *command]
        with log.open("wb") as sink:
            process = subprocess.Popen(whole, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink)
        try:
            yield process
        finally:
            process.terminate()
            process.wait()


@contextmanager
def buildah_in(folder):
    """It works in memory. On a disk, writing and deleting its copies takes minutes."""
    run("mount", "--types", "tmpfs", "images", folder)
    try:
        yield Buildah(folder)
    finally:
        run("umount", "--lazy", folder)


def command_of(pid):
    """The process that buildah runs, below those of its own. Kubernetes signals only that one."""
    while "buildah" in Path(f"/proc/{pid}/cmdline").read_text().partition("\0")[0]:
        (pid,) = run("ps", "--ppid", str(pid), "--format", "pid=").split()
    return int(pid)


def debian_mirror():
    """Its suite and address."""
    wanted = ["Label: Debian", "Component: main", "Identifier: Packages"]
    found = run("apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", *wanted)
    assert found, "apt knows no Debian mirror. Run: apt-get update"
    return min(found.splitlines()).split()  # The suite sorts before its updates.


def pip_settings():
    """How this machine's pip reaches its index. Variables are listed first, and overrule files."""
    listed = run(sys.executable, "-m", "pip", "config", "list").splitlines()
    pairs = (line.partition(".")[2].split("=", 1) for line in reversed(listed))
    wanted = ("index-url", "extra-index-url", "trusted-host", "proxy", "cert", "default-timeout")
    return {name: literal_eval(value) for name, value in pairs if name in wanted}


@contextmanager
def own_network():
    """This thread, and all that it starts, have a loopback of their own and nothing else."""
    libc = ctypes.CDLL(None, use_errno=True)

    def checked(call, *arguments):
        assert call(*arguments) == 0, os.strerror(ctypes.get_errno())

    with ExitStack() as undo:
        before = undo.enter_context(Path("/proc/thread-self/ns/net").open())
        checked(libc.unshare, _NEW_NETWORK)
        undo.callback(checked, libc.setns, before.fileno(), _NEW_NETWORK)
        run(program("ip"), "link", "set", "lo", "up")
        yield
