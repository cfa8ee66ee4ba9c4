"""From paths to a finished Report: analysis, suppression, selection, baseline and comparison."""
