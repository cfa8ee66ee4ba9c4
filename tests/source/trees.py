"""Small projects on disk."""

from prefixlint.source.project import Project


def write(root, files):
    for name, content in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def project_of(root, files, **options):
    write(root, files if isinstance(files, dict) else dict.fromkeys(files.split(), ""))
    return Project(root, **options)


def reasons(project):
    return {each.path: each.reason for each in project.skipped}
