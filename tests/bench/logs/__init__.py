"""Seeded logs of six programs, in which each line knows the addresses that it was given.

Nothing here searches text for addresses, so it is an independent model of mmbits's search. The
benchmark and tests/cli/log_model.py both use it.
"""
