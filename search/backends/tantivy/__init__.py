"""The embedded back end: a Tantivy index in the data folder. No other folder imports Tantivy.

Read `backend.py` first, which fits these files to the interface. Asking goes on in `index.py`, `matching.py` and
`ranking.py`. `documents.py` has the fields, `store.py` the folders, and `checksums.py` looks for damage.
"""
