"""Verdicts and comparisons as documents: JSON, JUnit, HTML and tables."""
