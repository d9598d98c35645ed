"""Reading measurements from files and from the EXFOR library."""
