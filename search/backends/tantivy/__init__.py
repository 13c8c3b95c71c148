"""The embedded back end: a Tantivy index in the data folder. No other folder imports Tantivy.

Read `backend.py` first, which fits these files to the interface. `snapshot.py` answers the questions of `plans`,
with `queries.py`. `documents.py` has the schema, `store.py` the folders, and `checksums.py` looks for damage.
"""
