"""Trained policies as agents: what they saw in training, and how their outputs were played."""
