"""Offers a signed release to the gateways in stages, serves its files, and stops when they fail."""
