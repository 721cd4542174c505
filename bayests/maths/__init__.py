"""Gaussians, conjugate updates and linear dynamics, on arrays with leading draw axes."""
