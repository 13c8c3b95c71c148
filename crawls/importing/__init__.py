"""Pages from archives and older crawls. `sources` reads them, and `storing` treats them as a crawl would."""
