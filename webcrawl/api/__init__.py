"""The REST API. It asks the same forms and querysets as the pages do, so the same permissions hold."""
