"""Readings at rest: packing, finding and retention, and the export and erasure of one patient."""
