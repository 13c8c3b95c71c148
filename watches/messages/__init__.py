"""What a report says, in the active language. `items` reads that from the pages, and `text` fits it to a channel."""
