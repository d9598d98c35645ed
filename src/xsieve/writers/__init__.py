"""Tables, ENDF-6 files, figures and the report."""
