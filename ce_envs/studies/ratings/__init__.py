"""Ratings of agents from a table of their results against each other.

`tables` reads whatever holds such a table, and `results` has what the methods return. The methods are in
`evolution` and `equilibria`, and `summary` puts them side by side.
"""
