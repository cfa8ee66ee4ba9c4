"""From usage logs to a bill, a hit rate and their causes. `summary.summarise` is the way in.

    formats -> fields -> reading -> billing -> diagnoses

`formats` yields a file's records, `fields` finds their values, `reading` keeps a row for each request,
`billing` sums and prices the rows, and `diagnoses` explains the sums. Where a log has request bodies,
`bodies` groups and compares them as they are read. `matching` ties them to source, for `check --usage`.
"""
