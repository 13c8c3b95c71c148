import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "webcrawl.settings")
application = get_wsgi_application()

# It has models, so it cannot be imported earlier.
from search.query_log import keeping  # noqa: E402

keeping.start_writer()
