"""Reads a JSON list of pages' HTML, and writes the headline, text and date that trafilatura finds in each."""

import json
import sys

import trafilatura

found = []
for html in json.load(sys.stdin):
    document = trafilatura.bare_extraction(html, include_comments=False, with_metadata=True)
    facts = document.as_dict() if document else {}
    found.append({"headline": facts.get("title"), "article": facts.get("text"), "published": facts.get("date")})
json.dump(found, sys.stdout)
