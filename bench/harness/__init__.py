"""What the rows of the benchmark are written with."""
