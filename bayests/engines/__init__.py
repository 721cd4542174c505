"""The two ways to a posterior: the closed form and NUTS."""
