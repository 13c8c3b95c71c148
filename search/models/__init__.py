"""The tables of search: where the index is, the portal, what staff have tuned, and the log of queries."""

from search.models.curation import Collection as Collection
from search.models.curation import HiddenPage as HiddenPage
from search.models.curation import Pin as Pin
from search.models.curation import SiteWeight as SiteWeight
from search.models.curation import Synonyms as Synonyms
from search.models.index_state import IndexState as IndexState
from search.models.portal import Portal as Portal
from search.models.query_log import LoggedQuery as LoggedQuery
from search.models.query_log import Opening as Opening
