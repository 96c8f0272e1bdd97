"""Releases of this software: making, signing and checking one, and what the daemon and updater share."""
