"""The child processes that parse pages, under limits on memory and CPU time.

They run any function that imports without Django, and know nothing of pages themselves.
Read `pool.py` first. `worker.py` is the program that each child runs.
"""
