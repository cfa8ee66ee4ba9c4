"""From the ledger to sums: prices, totals, latencies and traffic."""
