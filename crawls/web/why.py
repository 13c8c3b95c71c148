"""Every reason that a crawl can give, as in `Why.SAME_CONTENT(url=...)`.

The names of the members and of their arguments are stored, so they never change.
"""

from crawls.web.reasons import Templates


def _(english: str) -> str:
    """Marks a text for `makemessages`, without loading Django."""
    return english


class Why(Templates):
    # The network.
    PRIVATE_ADDRESS = _(
        "{server} is a private address. "
        "A superuser can save it as a start URL, or WEBCRAWL_ALLOWED_NETWORKS can permit its range."
    )
    NAME_NOT_FOUND = _("The name {name} was not found. Check its spelling.")
    TIMED_OUT = _("No whole answer within {seconds:g} s. --timeout allows longer.")
    CONNECTION_FAILED = _("The connection to {host} failed: {detail}.")
    CONNECTION_REFUSED = _("The connection to {host} failed: Connection refused.")
    BODY_DAMAGED = _("The connection to {host} failed: the compressed body is damaged.")
    BODY_CUT_SHORT = _("The connection to {host} failed: the body ended early.")
    BODY_TOO_LARGE = _("The body is over {megabytes:g} MB. {flag} allows more.")
    PROXY_MISWRITTEN = _("A proxy is written as http://host:port or http://user:password@host:port.")
    PROXY_REFUSED_PASSWORD = _("The proxy {proxy} refused the user name or password.")
    PROXY_FAILED = _("The proxy {proxy} failed: {detail}")
    CERTIFICATE_REFUSED = _("The certificate was refused: {problem}.")
    TRY_CA_FILE = _("Give the site's CA with --ca-file, or skip the check with --insecure.")
    TRY_OLD_TLS = _("--old-tls accepts it.")
    TRY_INSECURE = _("--insecure skips the check.")
    NO_TLS = _("The server does not seem to speak TLS on this port. Try http:// instead of https://.")
    HANDSHAKE_FAILED = _("The TLS handshake failed ({detail}). If the server is old, try --old-tls.")
    BAD_CA_BUNDLE = _("The variable {variable} names no file or folder of certificates.")

    # Answers and redirects.
    ANSWERED_IN_PART = _("The server answered 206, with only a part of the page.")
    ANSWERED_NOT_YET = _("The server answered 202: it took the request, but did not give the page.")
    PASSWORD_REFUSED = _("It refused the user name and password (--auth).")
    WANTS_WINDOWS_SIGN_IN = _(
        "It wants a Windows sign-in ({schemes}), which is not supported. "
        "Ask its owner to allow Basic or Digest as well."
    )
    FORM_SENT_ELSEWHERE = _("The site asked for the form to be sent on to {url}, which was not done.")
    ANSWERED = _("The server answered {status}.")
    ANSWERED_WITH_PHRASE = _("The server answered {status} {phrase}.")
    ANSWERED_NOTHING = _("The server answered {status}, with no content.")
    TRY_CREDENTIALS = _("It wants a sign-in: try --auth, --cookie or --header.")
    TRY_COOKIE = _("It may want a sign-in (--cookie) or refuse crawlers.")
    TRY_LONGER_DELAY = _("A longer --delay may help.")
    REDIRECTS = _("{status} to {url}")
    LEADS_TO = _("It redirects to {url} —")
    REFRESHES = _("It refreshes to {url}")
    REDIRECTS_NOWHERE = _("It answers {status} but names no http or https address.")
    REDIRECT_LOOP = _("It redirects in a loop, through {url}")
    TOO_MANY_REDIRECTS = _("Too many redirects in a row.")
    OVER_REDIRECT_LIMIT = _("More than {limit} redirects in a row. --max-redirects allows more.")

    # Hosts, robots.txt and sitemaps.
    ROBOTS_FORBID = _("The site's robots.txt forbids it. If you run the site, --ignore-robots overrides that.")
    ROBOTS_UNAVAILABLE = _("{url} answers {status}, so nothing may be fetched from this host.")
    ROBOTS_TIMED_OUT = _("robots.txt timed out, so nothing was fetched.")
    CRAWL_DELAY = _("Its robots.txt asks for {seconds:g} s between requests.")
    ASKED_TO_WAIT = _("It has asked the crawler to wait.")
    SLOWED_DOWN = _("It is answering with errors, so the crawl has slowed down.")
    TRYING_AGAIN = _("Trying again.")
    HOST_STOPPED = _("{host} stopped answering.")
    ALL_REQUESTS_FAILED = _("{host}: The last {count} requests all failed.")
    NAMES_SITEMAPS = _("It names the site's sitemaps.")
    NAMES_NO_SITEMAP = _("It names no sitemap, so /sitemap.xml is tried.")
    LISTS_URLS = _("It lists {count:,} URLs.")
    NOT_A_SITEMAP = _("It is not a sitemap or a feed.")
    SITEMAP_DAMAGED = _("The gzip file is damaged.")
    SITEMAP_TOO_LARGE = _("The sitemap unpacks to more than the protocol's 50 MB.")

    # Signing in and rendering.
    IS_SIGN_IN_PAGE = _("It is the sign-in page.")
    STILL_SIGNED_OUT = _("It asks for a sign-in even after one.")
    SIGN_IN_PAGE_ANSWERED = _("The sign-in page answered {status}.")
    NO_SIGN_IN_FORM = _("No sign-in form was found at {url}")
    OTHER_SIGN_IN_FIELDS = _("The sign-in form's fields are called: {names}.")
    SIGN_IN_REFUSED = _("The sign-in was refused. Check the password, and --login-check.")
    SHOWS_SIGN_IN_FORM = _("It asks for a sign-in, and says little else.")
    SIGN_IN_IN_DOUBT = _(
        "It asks for a sign-in even after one. The password may have been refused, and is not sent again."
    )
    SIGN_IN_UNANSWERED = _("The password was sent once, and is not sent again.")
    SIGN_IN_HAS_CAPTCHA = _(
        "The sign-in form has a CAPTCHA. Sign in with your own browser, "
        "and give its cookies (--cookie or --cookie-file) in place of the sign-in page and fields."
    )
    TRY_SIGN_IN_BY_BROWSER = _("If a script builds or encrypts the form, add --render-when-needed.")
    COOKIES_DO_NOT_OPEN_IT = _("It asks for a sign-in in spite of the cookies.")
    NOT_FOR_THIS_ACCOUNT = _("It asks for a sign-in, although the session is alive. Its account may not see the page.")
    SESSION_ENDED = _(
        "The session of the given cookies has ended. "
        "Sign in again with your own browser, and give its new cookies (--cookie or --cookie-file)."
    )
    EXTRA_NOT_INSTALLED = _("The extra “{name}” could not be installed: {detail}")
    OTHER_SECRET_KEY = _(
        "The site's credentials were saved under another secret key. "
        "Give every machine the same WEBCRAWL_SECRET_KEY, or enter the credentials again."
    )
    NEEDS_PLAYWRIGHT = _("Rendering needs Playwright. In Webcrawl's environment, run: pip install playwright")
    NEEDS_CHROMIUM = _("Rendering needs Chromium. Install it (apt install chromium), or name it in WEBCRAWL_BROWSER.")
    NOT_RENDERED = _("The browser did not finish the page: {detail}")

    # Reading pages and documents.
    UNWANTED_TYPE = _("Its type is {media_type}.")
    UNWANTED_TYPE_AND_NO_SITEMAP = _("Its type is {media_type}, and it is no sitemap or feed.")
    NOT_TEXT = _("Its body is not text.")
    NOINDEX = _("A robots meta tag or header says noindex.")
    NOINDEX_HEADER = _("Its X-Robots-Tag header says noindex.")
    READING_FAILED = _("The page could not be read: {detail}")
    READING_KILLED = _("The process that was reading it was killed.")
    OVER_TIME_LIMIT = _("Reading it took too much CPU time. --extract-seconds allows more.")
    OVER_MEMORY_LIMIT = _("Reading it needed over {megabytes} MB of memory. --extract-memory allows more.")
    DOCUMENT_OVER_TIME_LIMIT = _("Reading it took too much CPU time. --document-seconds allows more.")
    DOCUMENT_OVER_MEMORY_LIMIT = _("Reading it needed over {megabytes} MB of memory. --document-memory allows more.")
    ARCHIVE = _("It is an archive.")
    # Only rows from version 1 have this and the one above.
    OLD_OFFICE_FORMAT = _("It is in an old Office format. Only DOCX, XLSX and PPTX are read.")
    NO_TEXT = _("It has no text. It may be scanned.")
    ENCRYPTED = _("It is encrypted.")
    FILE_DAMAGED = _("The file is damaged.")
    FILE_EMPTY = _("The file is empty.")
    UNKNOWN_FORMAT = _("It is no kind of file that can be read.")
    OVER_LIBRARY_LIMIT = _("It is past a fixed limit on a file's structure ({limit}).")

    # Archives.
    UNKNOWN_COMPRESSION = _("Its archive packs it by a method that cannot be read.")
    TOO_MANY_MEMBERS = _("The archive has more than {limit:,} documents. --max-archive-files allows more.")
    UNPACKS_TOO_LARGE = _("The archive's documents unpack to over {megabytes:g} MB. --max-archive-size allows more.")
    NESTED_TOO_DEEP = _("Archives are opened only {limit} deep, one inside another.")
    ARCHIVE_OVER_TIME = _("The files before it in its archive used up the time, {times} times --document-seconds.")
    NOT_IN_ARCHIVE = _("Its archive no longer has it.")

    # Scans.
    IS_A_SCAN = _("It is scanned, and has no text. --ocr reads it.")
    HAS_SCANNED_PAGES = _("Its scanned pages were not read: {count:,}. --ocr reads them.")
    TEXT_IN_A_PICTURE = _("Its text seems to be in a picture. --ocr reads it.")
    SCANS_NOT_READ = _("Files and pages whose text is in pictures: {count:,}, such as {url}. Crawl again with --ocr.")
    OVER_SCAN_LIMIT = _("Only {limit:,} of its {count:,} scanned pages are read. --max-ocr-pages allows more.")
    NEEDS_OCR_EXTRA = _("Reading scans needs the extra “ocr”. In Webcrawl's environment, run: pip install '.[ocr]'")
    RECOGNITION_OVER_LIMIT = _("Recognising one of its pages took over {seconds} CPU seconds or {megabytes:,} MB.")
    PICTURE_TOO_LARGE = _("The picture has over {limit:,} pixels.")

    # Folders and FTP.
    FOLDER_MISWRITTEN = _("A folder is written with three slashes and its whole path, as in file:///srv/share.")
    FTP_MISWRITTEN = _("A folder on an FTP server is written as ftp://host/folder.")
    SHARE_NOT_MOUNTED = _("Mount “{written}” on Webcrawl's machine, and give that folder, as in file:///srv/share.")
    FOLDER_HAS = _("It is a folder. Files and folders in it: {count:,}.")
    NO_SUCH_FILE = _("Its folder no longer has it.")
    FOLDER_MISSING = _("{folder} is not there. If it is a share, it may not be mounted.")
    FOLDER_EMPTY = _("{folder} is empty. If it is a share, it may not be mounted.")
    NOT_PERMITTED = _("The crawler has no permission to read it.")
    DISK_FAILED = _("It could not be read: {detail}.")
    IS_A_LINK = _("It is a symbolic link or a special file. Only plain files and folders are read.")
    IS_HIDDEN = _("It is a hidden file or folder, or one that a program keeps for itself.")
    IN_DATA_FOLDER = _("It is in Webcrawl's own data folder, which is never read.")
    OUTSIDE_FOLDER = _("It is outside the site's folders.")
    FTP_ANSWERED = _("The FTP server answered: {answer}")
    FTP_WANTS_PASSWORD = _("Give a user name and password with --auth. If the server wants TLS, write ftps://.")
    FTP_REFUSED_PASSWORD = _("Check the user name and password (--auth). If the server wants TLS, write ftps://.")
    FTP_WITHOUT_TLS = _("The server does not offer TLS. To do without it, write ftp://.")
    FTP_DATA_PORT = _("The FTP server named port {port} for its data, which belongs to another service.")

    # Addresses and links.
    NOT_AN_HTTP_ADDRESS = _("“{written}” is not an http or https address.")
    ADDRESS_HAS_USER = _("The address holds a user name. Leave it out and use the HTTP Basic option (--auth).")
    ROW_HAS_NO_ADDRESS = _("“{written}” holds no web address.")
    IN_ROW = _("Row {number}:")
    TOO_MANY_LINKS = _("It has more than {limit:,} links. --max-links allows more.")
    URL_TOO_LONG = _("The URL has {length:,} characters. --max-url-length allows more than {limit:,}.")
    EXTENSION_NOT_DOWNLOADED = _("A .{extension} file is not downloaded.")
    IS_A_PICTURE = _("It is a picture on a page.")
    DENIED = _("It matches --deny {pattern}")
    NOT_ALLOWED = _("It matches no --allow pattern.")
    PATTERN_TOO_SLOW = _("An --allow or --deny pattern took over {seconds} s on this URL. Simplify the pattern.")
    OUT_OF_SCOPE = _("It is outside the start URL's {scope}.")
    TOO_DEEP = _("The crawl goes to depth {depth}.")
    PATH_REPEATS = _("Its path repeats itself.")
    QUERY_REPEATS = _("Its query repeats itself.")
    SAYS_NOTHING_NEW = _("It continues a run of pages that say nothing new, as a calendar does.")
    QUERY_GROWS = _("Each link adds one more parameter to the query.")
    TRY_FOLLOW_TRAPS = _("--follow-traps lifts this cut.")

    # Scripts and lists.
    SCRIPT_NAMES_URLS = _("It is a script, and names {count:,} URLs.")
    SIGNS_OUT = _("Its link would sign the crawler out.")
    NOFOLLOW = _("It says nofollow, so its links are not followed.")
    LIST_TURNED_BY_SCRIPT = _("Its list has more pages, which only a script can turn.")
    LIST_TURNED_BY_FORM = _("Its list has more pages, which are turned by a form. The crawler submits no forms.")
    LIST_OVER_TURN_LIMIT = _("Its list was turned {limit:,} times, and goes on. --max-turns allows more.")
    LIST_OVER_SIZE_LIMIT = _("Its list was turned until it had {megabytes:g} MB, and goes on. --max-size allows more.")
    PART_FAILED = _("One of its scripts or data requests failed, so a part of it may be missing.")
    SCRIPT_NOT_FETCHED = _("The script could not be fetched.")
    LIST_BROKE_OFF = _("Its list broke off after {count:,} turns.")

    # Walking ids.
    MATCHES_MISS_TEXT = _("Its text matches --miss-text.")
    SAYS_NO_SUCH_ID = _("It only says “{words}”. If such pages are real, give --miss-text.")
    JSON_GIVES_NO_RECORD = _("It is JSON from which no rule takes a record.")
    REDIRECTS_HOME = _("It redirects to the front page, {url}")
    WALK_ENDED = _("The walk ended at id {id}.")
    WALK_FAILED = _("The walk stopped at id {id} because of failures, so this is not the end of the ids.")

    # Rules, records and hooks.
    IS_JSON = _("It is JSON.")
    NO_RULE_MATCHES = _("No rule matches it.")
    RULE_STORES_NO_PAGE = _("Rule {number} stores no page.")
    TOO_MANY_ROWS = _("Its rule's `each` matches more than {limit:,} rows.")
    NOT_A_WEB_ADDRESS = _("“{written}” is not a web address.")
    NO_NUMBER = _("“{written}” holds no number.")
    AMBIGUOUS_NUMBER = _("“{written}” can be read as more than one number. Take its digits with a regex.")
    NUMBER_TOO_LARGE = _("“{written}” is too large a number. Take it as text.")
    NOT_A_DATE = _("“{written}” is not a date: {problem}.")
    AMBIGUOUS_MONTH = _("either of the first two numbers could be the month")
    INCOMPLETE_DATE = _("it needs a year, a month and a day")
    FILLS_FIELDS = _("It fills fields of a record.")
    REQUEST_NEEDS_FIELD = _("Its request needs “{field}”, which is empty.")
    REQUEST_HAS_BAD_ADDRESS = _("Its request's address is not a web address, or is too long.")
    REQUEST_NOT_MADE = _("Its request has not been made yet.")
    WOULD_FETCH = _("A crawl would fetch {url}")
    ANSWER_NOT_JSON = _("The answer is not JSON.")
    ANSWER_LACKS_IT = _("The answer does not hold it.")
    NOT_REFRESHED = _("Not refreshed.")
    HOOK_RAISED = _("The hook {name} raised {error}")
    HOOK_DROPPED = _("A {stage} hook dropped it.")

    # Storing and changes.
    SAME_CONTENT = _("It has the same content as {url}")
    TOO_LARGE_FOR_DATABASE = _(
        "Its HTML and text come to {size:,} bytes, too many for the database. "
        "Raise MySQL's max_allowed_packet, which is {limit:,}."
    )
    DATABASE_REFUSED = _("The database refused it: {detail}")
    UNEXPECTED_ERROR = _("Unexpected {error}; the worker's log has the details.")
    NEWER_VERSION_STORED = _("A newer version is stored already.")
    RESTORED = _("An earlier version was restored.")
    RECORD_LEFT_PAGE = _("Its page no longer has it.")
    PAGES_ALL_ALIKE = _("{count:,} different pages now show one and the same page, as in maintenance or a block.")
    WOULD_REMOVE_PAGES = _("The crawl would remove {count:,} of the site's {total:,} pages.")
    WOULD_REMOVE_RECORDS = _("The crawl would remove {count:,} of the site's {total:,} records.")

    # How a crawl ended.
    IMPORTED = _("Imported.")
    CANCELLED = _("The crawl was cancelled.")
    REPLACED = _("A new crawl of the site took its place.")
    START_URLS_CHANGED = _("The site's start URLs were changed.")
    PAGE_LIMIT = _("The crawl stopped at its limit of {limit:,} pages.")
    NOTHING_STORED = _("No page was stored.")
    SEEMS_TO_WANT_SIGN_IN = _("The site seems to want a sign-in. Give it one with --login-url, --auth or --cookie.")
    ASKS_TO_KEEP_OUT = _("The site asks crawlers to keep out. If you run it, --ignore-robots overrides that.")
    SEEMS_BLOCKED = _("The crawler seems to be blocked. Ask the site's owner to let it in, or try a longer --delay.")
    LINKS_FORBIDDEN = _("The site's robots.txt forbids the links. If you run the site, --ignore-robots overrides that.")
    SEEMS_BUILT_BY_SCRIPT = _(
        "The page seems to be built by script, so its links are not in its HTML. Crawl it with --render."
    )
    LINKS_LEAVE_HOST = _("The links go to another host, {server}. Add it as a start URL, or widen --scope.")
    LINKS_LEAVE_FOLDER = _("The links lead out of the start URL's folder. Widen --scope.")
    START_PAGE_SAYS_NOFOLLOW = _(
        "The start page says nofollow, so its links were not followed. "
        "Give more start URLs or try --sitemaps. If you run the site, --ignore-robots overrides it."
    )
    LISTS_NEED_BROWSER = _(
        "Lists that have more pages, which only a script can turn: {count:,}, such as {url}. "
        "Crawl again with --render-when-needed."
    )
    LISTS_NEED_DEPTH = _("A list has more pages than the depth reaches, such as {url}. Crawl again with --whole-lists.")
    PAGES_CUT = _("Pages that were not read whole: {count:,}, such as {url}.")
    PAGES_WANT_SIGN_IN = _("Pages that asked for a sign-in: {count:,}.")
    PAGES_FORBIDDEN = _("Pages that answered 403: {count:,}.")
    PAGES_REFUSE_PASSWORD = _("Pages that refused the user name and password (--auth): {count:,}.")
    SESSION_MAY_HAVE_ENDED = _("If the cookies' session has ended, give new ones.")
    SIGN_IN_MAY_BE_REFUSED = _("The sign-in may have been refused. Check the password.")
