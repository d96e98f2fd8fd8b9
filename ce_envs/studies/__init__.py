"""Sweeps, tournaments and ratings."""
