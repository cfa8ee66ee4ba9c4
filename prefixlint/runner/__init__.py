"""From paths to a report: tasks, workers and the fix loop."""
