"""Runs and stores every fitted network: the ECG's, the lungs' and the early warning's."""
