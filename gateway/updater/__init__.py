"""Puts a staged release in place of the running one, or back. It is root, and has no network."""
