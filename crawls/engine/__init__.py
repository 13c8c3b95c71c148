"""Runs crawls. Read `slice`, then `visitor` for what a thread does, then `batch` for what is stored."""
