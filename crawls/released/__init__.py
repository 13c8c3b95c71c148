"""What keeps programs running that were written against version 1's Python names.

Nothing else in the project uses it, and new code should not. `names.py` has the one table of what has moved.
The other files have the few calls whose arguments have changed.
"""
