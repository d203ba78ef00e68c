"""A small OpenID Connect provider on loopback. It signs in whoever `claims` describes, without asking."""

import base64
import hashlib
import json
import secrets
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt

CLIENT, SECRET = "soffit", "a-secret-that-is-long-enough-to-sign-with"
KEY = jwt.Key.load(SECRET, "HS256")


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        provider, address = self.server, urlsplit(self.path)
        if address.path == "/authorize":
            asked = provider.codes[code := secrets.token_hex()] = dict(parse_qsl(address.query))
            self.send_response(302)
            self.send_header(
                "Location", f"{asked['redirect_uri']}?{urlencode({'code': code, 'state': asked['state']})}"
            )
            self.end_headers()
        elif address.path == "/userinfo":
            self._answer(provider.claims)
        else:
            places = {
                "authorization_endpoint": "authorize",
                "token_endpoint": "token",
                "userinfo_endpoint": "userinfo",
                "jwks_uri": "keys",
            }
            self._answer(
                {"issuer": provider.url} | {name: f"{provider.url}/{path}" for name, path in places.items()}
            )

    def do_POST(self):
        provider = self.server
        sent = dict(parse_qsl(self.rfile.read(int(self.headers["Content-Length"])).decode()))
        asked = provider.codes.pop(sent["code"], {})
        challenge = base64.urlsafe_b64encode(hashlib.sha256(sent["code_verifier"].encode()).digest())
        proofs = (challenge.decode().rstrip("="), sent["redirect_uri"], sent["client_secret"])
        if proofs != (asked.get("code_challenge"), asked.get("redirect_uri"), SECRET):
            self._answer({"error": "invalid_grant"}, 400)
            return
        claims = {
            "iss": provider.url,
            "aud": CLIENT,
            "exp": int(time.time()) + 300,
            "sub": provider.claims["sub"],
        }
        self._answer({"access_token": "a", "id_token": jwt.encode(claims | provider.faults, KEY, "HS256")})

    def _answer(self, content, status=200):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(content).encode())

    def log_message(self, *_):
        pass


@contextmanager
def provider_for(site):
    """`faults` replaces claims of the ID token."""
    with HTTPServer(("127.0.0.1", 0), _Handler) as provider:
        provider.url, provider.codes, provider.faults = f"http://127.0.0.1:{provider.server_port}", {}, {}
        site.environment |= {
            "SOFFIT_URL": site.url,
            "SOFFIT_OIDC_ISSUER": provider.url,
            "SOFFIT_OIDC_CLIENT_ID": CLIENT,
            "SOFFIT_OIDC_CLIENT_SECRET": SECRET,
            "SOFFIT_OIDC_NAME": "County ID",
        }
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        try:
            yield provider
        finally:
            provider.shutdown()
