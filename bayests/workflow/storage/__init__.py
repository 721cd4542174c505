"""Fits and specifications as files."""
