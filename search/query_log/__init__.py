"""The log of what visitors look for. `keeping` writes it behind the searches' backs, and `report` reads it."""
