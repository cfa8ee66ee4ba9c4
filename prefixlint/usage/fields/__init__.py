"""From a record to its values: which key holds what, and how counts and times are spelt."""
