"""From changes to reports.

`collecting` notes each page that is announced, and each crawl that ends. Once a site has settled, `rounds` has
`of_crawls` note the rest of that crawl's news, has `matching` find who wants what, and adds that to their reports.
Every step can be cut off or done twice.
"""
