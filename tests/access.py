"""Trying a route as a stranger, as a member of another portfolio, and as each role."""

from django.urls import get_resolver

from assets.access import Role


def route_names(urls=None):
    resolver = get_resolver(urls)
    assert not resolver.namespace_dict, "Routes in a namespace would go untested."
    return {name for name in resolver.reverse_dict if isinstance(name, str)}


def is_sent_to_sign_in(response):
    return response.status_code == 401 or (
        response.status_code == 302 and response.url.startswith("/sign-in/")
    )


def check_roles(url, methods, users, as_user):
    """`methods` gives the least role for each method, and `users` is `vars(cast)`."""
    for method, least in methods.items():

        def send(user, method=method):
            return getattr(as_user(user), method)(url)

        assert is_sent_to_sign_in(send(None))
        assert send(users["outsider"]).status_code == 404
        for role in Role:
            if role < least:
                assert send(users[role.name.lower()]).status_code == 403
        assert send(users[least.name.lower()]).status_code in (200, 202, 204, 302, 400)
