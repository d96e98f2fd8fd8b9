"""The arithmetic of games without tables. It is imported on first use, so that loading a game needs no Numba.

The module of each kind has two programs, `AgainstActions` and `AgainstStrategies`.
"""
