<?xml version="1.0" encoding="UTF-8"?>
<OpenSearchDescription xmlns="http://a9.com/-/spec/opensearch/1.1/">
  <ShortName>{{ portal }}</ShortName>
  <Description>{% if portal.name %}{{ portal }}{% else %}{% translate "Search the crawled sites" %}{% endif %}</Description>
  <InputEncoding>UTF-8</InputEncoding>
  <Image type="{% firstof portal.logo_type 'image/svg+xml' %}">{{ origin }}{% include "logo_url.html" %}</Image>
  <Url type="text/html" template="{{ origin }}{% url 'search' %}?q={searchTerms}"/>
  <Url type="application/x-suggestions+json" template="{{ origin }}{% url 'suggest' %}?q={searchTerms}"/>
</OpenSearchDescription>
