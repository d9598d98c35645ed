"""Models of cross sections."""
