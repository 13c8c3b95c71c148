"""The filters that every template can use. They are all in `crawls.py`."""
