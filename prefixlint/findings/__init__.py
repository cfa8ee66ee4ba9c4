"""From verdicts to findings: grouping, fingerprints, suppression, baselines and comparison."""
