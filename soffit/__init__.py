"""The Django project: settings, routes, accounts, the Celery app and the command line."""
