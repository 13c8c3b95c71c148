"""The one table of version 1's names that have moved, and the import hook that makes them work."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from operator import attrgetter
from types import CodeType, ModuleType
from typing import Any

# "old.module" leads to "new.module", and is that very module. "old.module:name" leads to "new.module:name".
# "old.module:*" leads to the module that has all its other names, for a module that has become a package.
MOVED = {
    "crawls.engine.changes": "crawls.changes.applying",
    "crawls.engine.changes:GONE": "crawls.changes.staging:GONE",
    "crawls.engine.changes:admit": "crawls.released.engine:admit",
    "crawls.engine.diagnosis": "crawls.storage.diagnosis",
    "crawls.engine.ending": "crawls.storage.ending",
    "crawls.engine.following": "crawls.storage.following",
    "crawls.engine.following:essence": "crawls.released.web:essence",
    "crawls.engine.frontier": "crawls.storage.frontier",
    "crawls.engine.frontier:upsert_options": "crawls.database:upsert_options",
    "crawls.engine.pages": "crawls.storage.pages",
    "crawls.engine.reading": "crawls.engine.reader",
    "crawls.engine.reading:Reader": "crawls.released.engine:Reader",
    "crawls.engine.reading:client_for": "crawls.engine.fetcher:client_for",
    "crawls.engine.reading:is_transient": "crawls.web.net.answers:is_transient",
    "crawls.engine.records": "crawls.storage.records",
    "crawls.engine.records:MAX_HISTORY": "crawls.changes.record_changes:MAX_HISTORY",
    "crawls.engine.turns:Result": "crawls.storage.results:Result",
    "crawls.engine.visitor:EXTRA_CHECKS": "crawls.engine.host_check:EXTRA_CHECKS",
    "crawls.engine.visitor:ROBOTS_LIFETIME": "crawls.engine.host_check:ROBOTS_LIFETIME",
    "crawls.engine.walks": "crawls.storage.walks",
    "crawls.exports": "crawls.reports.exports",
    "crawls.fields": "crawls.options.fields",
    "crawls.fields:MAX_PATTERN": "crawls.options.checks:MAX_PATTERN",
    "crawls.fields:MAX_PATTERN_REPEATS": "crawls.options.checks:MAX_PATTERN_REPEATS",
    "crawls.fields:check_cookie": "crawls.options.checks:check_cookie",
    "crawls.fields:check_css": "crawls.options.checks:check_css",
    "crawls.fields:check_field": "crawls.options.checks:check_field",
    "crawls.fields:check_header": "crawls.options.checks:check_header",
    "crawls.fields:check_pattern": "crawls.options.checks:check_pattern",
    "crawls.fields:check_proxy": "crawls.options.checks:check_proxy",
    "crawls.fields:origin": "crawls.options.checks:origin",
    "crawls.forms": "crawls.sites.forms",
    "crawls.heartbeat": "crawls.engine.heartbeat",
    "crawls.labels": "crawls.wording.labels",
    "crawls.mends": "crawls.wording.advice",
    "crawls.mends:MENDS": "crawls.wording.advice:ADVICE",
    "crawls.models.content:ChangedPage": "crawls.models.consumers:ChangedPage",
    "crawls.options:*": "crawls.options.site_options",
    "crawls.probing": "crawls.sites.preview",
    "crawls.reasons": "crawls.wording.reasons",
    "crawls.reasons:translated": "crawls.wording.uncoded:translated",
    "crawls.removal": "crawls.sites.removal",
    "crawls.report": "crawls.reports.crawl_report",
    "crawls.rule_checks": "crawls.options.rule_checks",
    "crawls.rule_checks:selector": "crawls.options.selector_checks:check_css_or_xpath",
    "crawls.rule_forms": "crawls.sites.rule_forms",
    "crawls.schedules": "crawls.options.schedules",
    "crawls.sentences": "crawls.wording.uncoded",
    "crawls.site_file": "crawls.sites.site_file",
    "crawls.site_report": "crawls.reports.site_report",
    "crawls.sites:*": "crawls.sites.saving",
    "crawls.sites:key_of": "crawls.models:Site.key_of",
    "crawls.tables": "crawls.reports.tables",
    "crawls.tables:by_key": "crawls.database:by_key",
    "crawls.url_lists": "crawls.sites.url_lists",
    "crawls.vault": "crawls.models.vault",
    "crawls.views.changes:report_page": "crawls.views.reports:report_page",
    "crawls.views.rules:upload": "crawls.views.site_files:upload",
    "crawls.wake": "crawls.engine.wake",
    "crawls.web.addresses": "crawls.web.net.addresses",
    "crawls.web.child": "crawls.web.sandbox.worker",
    "crawls.web.children": "crawls.web.sandbox.pool",
    "crawls.web.connection": "crawls.web.net.connection",
    "crawls.web.cookies": "crawls.web.net.cookies",
    "crawls.web.diffs": "crawls.web.compare.diffs",
    "crawls.web.directives": "crawls.web.read.directives",
    "crawls.web.documents": "crawls.web.read.documents",
    "crawls.web.documents:DOCX": "crawls.web.file_types:DOCX",
    "crawls.web.documents:PDF": "crawls.web.file_types:PDF",
    "crawls.web.documents:PPTX": "crawls.web.file_types:PPTX",
    "crawls.web.documents:XLSX": "crawls.web.file_types:XLSX",
    "crawls.web.documents:is_one": "crawls.web.file_types:is_document",
    "crawls.web.documents:may_be": "crawls.web.file_types:may_be_document",
    "crawls.web.extract": "crawls.web.read.extract",
    "crawls.web.extract:HTML_TYPES": "crawls.web.file_types:HTML_TYPES",
    "crawls.web.extract:check_miss": "crawls.web.read.content:check_miss",
    "crawls.web.extract:is_page_type": "crawls.web.file_types:is_page_type",
    "crawls.web.extract:is_sitemap_type": "crawls.web.file_types:is_sitemap_type",
    "crawls.web.extract:media_type": "crawls.web.file_types:media_type",
    "crawls.web.fetch": "crawls.web.net.fetch",
    "crawls.web.fetch:MB": "crawls.web.net.messages:MB",
    "crawls.web.fetch:REDIRECTS": "crawls.web.net.messages:REDIRECTS",
    "crawls.web.fetch:USER_AGENT": "crawls.web.net.messages:USER_AGENT",
    "crawls.web.harvest": "crawls.web.scrape.apply",
    "crawls.web.harvest:read": "crawls.released.web:read_with_rules",
    "crawls.web.jobs": "crawls.web.read_step",
    "crawls.web.jobs:read": "crawls.released.web:read",
    "crawls.web.links:hrefs": "crawls.web.discovery.page_links:hrefs",
    "crawls.web.links:labelled": "crawls.web.discovery.page_links:labelled",
    "crawls.web.links:refresh_target": "crawls.web.discovery.page_links:refresh_target",
    "crawls.web.memos": "crawls.web.read.memos",
    "crawls.web.metadata": "crawls.web.markup.metadata",
    "crawls.web.proxies": "crawls.web.net.proxies",
    "crawls.web.readings": "crawls.web.types",
    "crawls.web.rendering": "crawls.web.browser.rendering",
    "crawls.web.rendering:MAX_REQUESTS": "crawls.web.browser.network:MAX_REQUESTS",
    "crawls.web.rendering:find_browser": "crawls.web.browser.chromium:find_browser",
    "crawls.web.robots": "crawls.web.net.robots",
    "crawls.web.rules": "crawls.web.scrape.rules",
    "crawls.web.scraping": "crawls.web.scrape.fields",
    "crawls.web.scraping:Document": "crawls.web.scrape.fields:Scraper",
    "crawls.web.signing_in": "crawls.web.sign_in.by_form",
    "crawls.web.signing_in:PASSWORD": "crawls.web.read.sign_in_pages:PASSWORD",
    "crawls.web.signing_in:SIGN_OUT": "crawls.web.read.sign_in_pages:SIGN_OUT",
    "crawls.web.signing_in:filled_form": "crawls.web.sign_in.forms:filled_form",
    "crawls.web.sitemaps": "crawls.web.read.sitemaps",
    "crawls.web.text": "crawls.web.markup.text",
    "crawls.web.tls": "crawls.web.net.tls",
    "crawls.web.traps:Step": "crawls.released.web:Step",
    "crawls.web.values": "crawls.web.scrape.values",
    "search.analysis": "search.query.analysis",
    "search.analysis:tokenizer": "search.backends.tantivy.documents:tokenizer",
    "search.documents": "search.backends.tantivy.documents",
    "search.documents:COLUMNS": "search.backends.document:COLUMNS",
    "search.documents:TYPES": "crawls.web.file_types:NAMES",
    "search.documents:document": "search.backends.tantivy.released:document",
    "search.folding": "search.query.folding",
    "search.highlight": "search.present.highlight",
    "search.index": "search.backends.tantivy.index",
    "search.index:FACETS": "search.query.filters:FACETS",
    "search.index:Filters": "search.query.filters:Filters",
    "search.index:Hits": "search.backends.base:Hits",
    "search.index:best": "search.backends.tantivy.released:best",
    "search.index:lacking": "search.backends.tantivy.released:lacking",
    "search.index:find": "search.backends.tantivy.released:find",
    "search.index:with_similar": "search.backends.tantivy.released:with_similar",
    "search.matching": "search.backends.tantivy.queries",
    "search.matching:FIELDS": "search.backends.plans.fields:SEARCHED",
    "search.matching:Matcher": "search.backends.tantivy.released:Matcher",
    "search.matching:pairs": "search.backends.tantivy.released:pairs",
    "search.ranking": "search.backends.plans.ranking",
    "search.ranking:Ranking": "search.backends.tantivy.released:Ranking",
    "search.saved_copy": "search.present.saved_copy",
    "search.store": "search.backends.tantivy.store",
    "search.store:Elsewhere": "search.backends.base:Elsewhere",
    "search.syntax": "search.query.syntax",
    "webcrawl.broker": "webcrawl.runtime.broker",
    "webcrawl.cli:*": "webcrawl.cli.entry",
    "webcrawl.crawl_log": "webcrawl.cli.crawl_log",
    "webcrawl.flags": "webcrawl.cli.flags",
    "webcrawl.foreground": "webcrawl.cli.foreground",
    "webcrawl.memory": "webcrawl.startup.memory",
    "webcrawl.roles": "webcrawl.runtime.roles",
    "webcrawl.schema": "webcrawl.startup.migrating",
    "webcrawl.supervisor": "webcrawl.runtime.supervisor",
    "webcrawl.throttle:anonymous_searches": "webcrawl.throttle:anonymous_requests",
    "webcrawl.usage": "webcrawl.cli.usage",
}

_HAVE_LOST_NAMES = {old.partition(":")[0] for old in MOVED if ":" in old}


def install() -> None:
    sys.meta_path.insert(0, _Finder())


# These do not inherit from importlib.abc, which every child process would then have to load.
class _Finder:
    def find_spec(self, fullname: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        if fullname in MOVED:
            return ModuleSpec(fullname, _MovedModuleLoader())  # type: ignore[arg-type]
        if fullname not in _HAVE_LOST_NAMES:
            return None
        spec = PathFinder.find_spec(fullname, path)
        if spec and spec.origin:
            spec.loader = _StayingModuleLoader(fullname, spec.origin)
        return spec


class _MovedModuleLoader:
    def create_module(self, spec: ModuleSpec) -> None:
        """None asks for a plain module."""

    def exec_module(self, module: ModuleType) -> None:
        old_path = module.__name__
        moved = import_module(MOVED[old_path])
        if old_path in _HAVE_LOST_NAMES:
            _forward_lost_names(moved, old_path)
        # An import returns whatever it then finds here.
        sys.modules[old_path] = moved

    def get_code(self, fullname: str) -> CodeType:
        """For `python -m`, by which a server that was started before an upgrade restarts its processes."""
        spec: Any = find_spec(MOVED[fullname])
        code: CodeType = spec.loader.get_code(spec.name)
        return code


class _StayingModuleLoader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        _forward_lost_names(module, module.__name__)


def _forward_lost_names(module: ModuleType, old_path: str) -> None:
    rest_path = MOVED.get(f"{old_path}:*")

    def find(name: str) -> Any:
        if name == "__all__":
            return _public_names(module, old_path, rest_path)
        if new_name := MOVED.get(f"{old_path}:{name}"):
            new_path, _, attribute = new_name.partition(":")
            return attrgetter(attribute)(import_module(new_path))
        # `from package import file` asks here first, and must not load the package's other files.
        if rest_path and not name.startswith("_") and not find_spec(f"{old_path}.{name}"):
            return getattr(import_module(rest_path), name)
        raise AttributeError(f"module {old_path!r} has no attribute {name!r}")

    vars(module)["__getattr__"] = find


def _public_names(module: ModuleType, old_path: str, rest_path: str | None) -> list[str]:
    """What `from old_path import *` gives."""
    names = set(vars(module))
    names.update(old.partition(":")[2] for old in MOVED if old.startswith(f"{old_path}:"))
    if rest_path:
        names.update(vars(import_module(rest_path)))
    return sorted(name for name in names if not name.startswith(("_", "*")))
