from tests.cli.workspace import workspace

__all__ = ["workspace"]
