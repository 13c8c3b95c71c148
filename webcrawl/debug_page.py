"""What Django's debug page may show."""

import re

from django.views.debug import SafeExceptionReporterFilter


class PasswordFilter(SafeExceptionReporterFilter):
    # Django hides a setting by its name, and does not know that these addresses can hold a password.
    hidden_settings = re.compile(
        SafeExceptionReporterFilter.hidden_settings.pattern + "|SEARCH_URL|BROKER_URL|DATABASE_URL",
        re.IGNORECASE,
    )
