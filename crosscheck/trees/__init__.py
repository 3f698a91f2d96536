"""URDF trees against Pinocchio."""
