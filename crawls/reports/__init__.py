"""What people take away: a crawl's summary, a site's report, and exports as JSONL, CSV or XLSX.

It only reads the database, and leaves showing the result to the views and commands.
Read `exports.py` or `crawl_report.py` first. `tables.py` writes the files.
"""
