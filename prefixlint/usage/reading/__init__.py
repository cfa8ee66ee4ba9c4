"""From records to a ledger with one row for each request. `reader` is the way in."""
