"""The screens on which staff shape the portal and tune its search. The API uses the same `kinds` and their forms."""
