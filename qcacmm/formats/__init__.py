"""Readers and writers of files: values in, text out, and back."""
