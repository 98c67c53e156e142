"""Presentation of results: tables, figures and the self-contained HTML report."""
