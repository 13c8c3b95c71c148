"""The screens of watches, and the feeds that are no search's own."""
