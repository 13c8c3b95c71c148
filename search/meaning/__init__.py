"""Search by meaning, which is the extra `semantic`. Its libraries are imported only when a model is set.

`embedding.py` keeps the vectors equal to the pages, and `asking.py` finds the pages that are close to a query. The back
end then adds that closeness to its own scores.
"""
