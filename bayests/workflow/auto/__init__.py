"""The specifications that set themselves up from the data."""
