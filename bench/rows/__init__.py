"""The rows of the benchmark. Each file has ROWS, from a name to a function that yields lines of the table."""
