"""Models and settings side by side."""
