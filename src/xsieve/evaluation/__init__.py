"""The chain from measurements to an evaluated cross section."""
