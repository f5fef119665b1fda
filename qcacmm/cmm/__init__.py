"""Correlation matrix memories: their description, layouts and Boolean model."""
