"""The output of `prefixlint usage`, and the summary that ends `prefixlint record`."""
