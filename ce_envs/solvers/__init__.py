"""Equilibria, by linear and conic programming.

`equilibria` has the public functions. `incentives` turns a game into a `polytope`, over which `objectives`,
`polygon` and `spread` optimise. They all call `linear`, which tries `simplex` in floats and then `precise` in
decimals, and returns only what it has checked. `anonymous` makes a polytope over count vectors instead.
"""
