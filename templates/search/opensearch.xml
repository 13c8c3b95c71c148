<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>Webcrawl</ShortName>
  <Description>{% translate "Search the crawled sites" %}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="image/svg+xml">{{ origin }}{% static "webcrawl/icon.svg" %}</Image>
  <Url type="text/html" template="{{ origin }}{% url 'search' %}?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" template="{{ origin }}{% url 'suggest' %}?q={searchTerms}"/>
</OpenSearchDescription>
