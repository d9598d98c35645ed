"""Reading measurements from files and from the EXFOR library."""

from xsieve.readers.reading import read

__all__ = ["read"]
