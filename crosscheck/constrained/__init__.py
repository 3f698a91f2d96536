"""Closed loops and rolling bodies against Simbody."""
