"""Analyses a project that a test has written out."""

from prefixlint.config import load_config
from prefixlint.runner.analysis import analyse
from prefixlint.runner.stack import run_deep
from prefixlint.source.project import Project


def write_files(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def report_on(root):
    return run_deep(lambda: analyse(Project(root), load_config(root)))
