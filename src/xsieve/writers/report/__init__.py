"""report.html: one page that needs no network."""

from xsieve.writers.report.answers import Answer
from xsieve.writers.report.page import report_html

__all__ = ["Answer", "report_html"]
