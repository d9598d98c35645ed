"""The tables and figures of the papers, regenerated with the published numbers beside ours."""
