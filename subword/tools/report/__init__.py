"""The figures of `stats`, as a table and as a page."""
