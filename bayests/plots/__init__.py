"""Figures. Imported on first use, so that fitting never loads matplotlib."""
