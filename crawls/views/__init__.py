"""The pages for people who crawl."""
