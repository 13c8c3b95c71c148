"""Django finds one command in each file here."""
