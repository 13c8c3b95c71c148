"""Benchmarks. Each file here is one, and `bench/run NAME` runs it.

It leaves the sites and the product to `support/`, and the programs that it compares with to `peers/`.
Read `speed.py` first. docs/benchmarks.md has the methods and the figures.
"""
