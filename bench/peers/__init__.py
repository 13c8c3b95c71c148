"""The programs that Webcrawl is compared with: Scrapy for crawling, and Meilisearch for searching.

It leaves measuring to the benchmarks. The spiders run in Scrapy's own environment, and import nothing of Webcrawl.
Read `spider.py` first.
"""
