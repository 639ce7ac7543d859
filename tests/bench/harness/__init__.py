"""Measures mmbits against its peers. Start it with tests/bench/run.

A row is a function, marked with @row, in any module of the rows package.
"""
