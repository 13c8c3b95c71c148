"""Benchmarks. `bench/run NAME` runs one; docs/benchmarks.md has their methods and figures."""
