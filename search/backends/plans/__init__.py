"""What to ask an engine, so that every back end matches and ranks alike.

`conditions.py` is the language of the questions, and `snapshot.py` is all that an engine must answer. `backend.py` fits
the other files to the interface. `fields.py` says what the index holds of a page.
"""
