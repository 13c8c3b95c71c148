"""What a visitor asks for, as plain Python values. Looking it up is left to `search.backends`.

Read `syntax.py` first: it parses a query, and has the table of operators. `filters.py` declares the filters.
`analysis.py` and `folding.py` turn text into tokens, in the same way for queries and for pages.
"""
