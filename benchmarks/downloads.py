"""Other people's code that the benchmarks need. The trees are only read; the two peer linters are run."""

import os
import subprocess
import sys
import tempfile
import venv
import zipfile
from argparse import ArgumentParser
from pathlib import Path
from typing import NamedTuple

# Outside the checkout, so that neither its configuration nor its .gitignore applies to a tree.
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "prefixlint-benchmarks"
PEERS = {"pcdlint": "0.3.0", "cachedrift": "0.1.0"}
# The same wheel whichever Python runs this, and never a source archive, whose build would run its code.
WHEEL_ONLY = ("--no-deps", "--only-binary", ":all:", "--python-version", "3.13", "--ignore-requires-python")


class DownloadFailed(Exception):
    """Some code could not be downloaded or read from its clone."""


class Release(NamedTuple):
    package: str
    version: str

    def __str__(self) -> str:
        return f"{self.package}-{self.version}"


def add_folder_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--trees",
        type=Path,
        default=CACHE / "trees",
        metavar="DIR",
        help="unzipped wheels, as PACKAGE-VERSION; missing ones are downloaded (default: %(default)s)",
    )
    parser.add_argument(
        "--peers",
        type=Path,
        default=CACHE / "peers",
        metavar="DIR",
        help="the virtual environment of the other linters, made if missing (default: %(default)s)",
    )


def fetch_tree(release: Release, folder: Path) -> Path:
    tree = folder.resolve() / str(release)
    if not tree.is_dir():
        print(f"downloading {release}", file=sys.stderr)
        folder.mkdir(parents=True, exist_ok=True)
        # An interrupted download must not leave half a tree under the final name.
        with tempfile.TemporaryDirectory(dir=folder) as draft:
            try:
                unpack_wheel(release, Path(draft, "tree"))
            except DownloadFailed as failure:
                sys.exit(str(failure))
            Path(draft, "tree").rename(tree)
    return tree


def unpack_wheel(release: Release, tree: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        _pip(sys.executable, "download", *WHEEL_ONLY, "--dest", folder, "==".join(release))
        (wheel,) = Path(folder).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(tree)


def install_peers(folder: Path) -> Path:
    """The folder that holds their commands."""
    commands = folder.resolve() / "bin"
    if not (commands / "pip").exists():
        print(f"installing {' and '.join(PEERS)}", file=sys.stderr)
        venv.create(folder, with_pip=True)
    try:
        _pip(str(commands / "python"), "install", *(f"{name}=={version}" for name, version in PEERS.items()))
    except DownloadFailed as failure:
        sys.exit(str(failure))
    return commands


def _pip(python: str, *arguments: str) -> None:
    done = subprocess.run([python, "-m", "pip", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise DownloadFailed(f"pip {' '.join(arguments)} failed:\n{done.stderr.strip()}")
