"""Trying a route as a stranger, as a member of another portfolio, and as each role."""

import re
from html.parser import HTMLParser

from django.urls import URLResolver, get_resolver

from assets.access import Role


def routes(urls=None):
    """Every pattern, with the names of its arguments."""

    def walk(resolver, inherited):
        for each in resolver.url_patterns:
            arguments = [*inherited, *each.pattern.regex.groupindex]
            if isinstance(each, URLResolver):
                assert not each.namespace, "Routes in a namespace would go untested."
                yield from walk(each, arguments)
            else:
                yield each, arguments

    return list(walk(get_resolver(urls), []))


def route_names(urls=None):
    names = [route.name for route, _ in routes(urls)]
    assert all(names) and len(set(names)) == len(names), (
        "A route without a name of its own would go untested."
    )
    return set(names)


def is_sent_to_sign_in(response):
    return response.status_code == 401 or (
        response.status_code == 302 and response.url.startswith("/sign-in/")
    )


class _NothingInline(HTMLParser):
    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        assert tag != "style" and not [name for name in attrs if re.fullmatch("style|on[a-z]+|hx-on.*", name)]
        assert not (attrs.get("href") or "").startswith("javascript:")
        assert not re.match("(https?:)?//", attrs.get("src") or "")
        if tag == "script" and "src" not in attrs and attrs.get("type") != "application/json":
            assert f"'nonce-{attrs.get('nonce')}'" in self.policy


def check_policy(response):
    """The content security policy is strict, and the page holds nothing that it would block."""
    policy = response["Content-Security-Policy"]
    assert "default-src 'self'" in policy and "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy and "http" not in re.sub("img-src[^;]*", "", policy)
    if response.get("Content-Type", "").startswith("text/html") and "Content-Encoding" not in response:
        parser = _NothingInline()
        parser.policy = policy
        parser.feed(response.text)


def check_roles(url, methods, users, as_user):
    """`methods` gives the least role for each method, and `users` is `vars(cast)`."""
    for method, least in methods.items():

        def send(user, method=method):
            response = getattr(as_user(user), method)(url)
            check_policy(response)
            return response

        assert is_sent_to_sign_in(send(None))
        assert send(users["outsider"]).status_code == 404
        for role in Role:
            if role < least:
                assert send(users[role.name.lower()]).status_code == 403
        assert send(users[least.name.lower()]).status_code in (200, 202, 204, 302, 400)
