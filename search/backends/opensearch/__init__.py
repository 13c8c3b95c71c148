"""The back end for several servers: an index in an OpenSearch cluster. No other folder imports its client.

Read `backend.py` first. `snapshot.py` answers the questions of `plans`, with `queries.py`. `documents.py` has the
mapping, `writing.py` the bulk requests, and `cluster.py` the connection and its errors.
`locks.py` lets servers take turns.
"""
