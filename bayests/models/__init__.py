"""Specifications and results. Labels are attached here."""
