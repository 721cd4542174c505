"""A fit as one self-contained HTML page."""

from bayests.report.page import write_report

__all__ = ["write_report"]
