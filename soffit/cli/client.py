"""A small client for Soffit's REST API."""

import time
from typing import Any

import httpx

from ml.errors import InputError

RETRY_AFTER_S = (0.5, 2, 5)
RESTART_S = (10, 15, 30)  # Then these, once the server has been seen to be there.
MAX_WAITS, LONGEST_WAIT_S = 20, 300


class Refused(InputError):
    """The server would not take this one request; others may still succeed."""


class Client:
    def __init__(self, server: str, token: str) -> None:
        self._server = server if "://" in server else f"http://{server}"
        self._has_answered = False
        try:
            self._http = httpx.Client(
                base_url=self._server.rstrip("/").removesuffix("/api/v1") + "/api/v1/",
                headers={"Authorization": f"Token {token.strip()}"},
                timeout=httpx.Timeout(300, connect=10),
            )
        except (httpx.InvalidURL, UnicodeEncodeError) as error:
            raise InputError(f"The server's address or the token is not valid: {error}") from error

    def get(self, path: str, **query: Any) -> Any:
        return self._request("GET", path, params=query)

    def post(self, path: str, **body: Any) -> Any:
        return self._request("POST", path, **body)

    def every(self, path: str, **query: Any) -> list[Any]:
        """All the rows of a paged list."""
        pages = [self.get(path, **query, page_size=1000)]
        while pages[-1]["next"]:
            pages.append(self.get(path, **query, page_size=1000, page=len(pages) + 1))
        return [row for page in pages for row in page["results"]]

    def _request(self, method: str, path: str, **options: Any) -> Any:
        """Repeating a request is safe: the server knows a photo by its content."""
        for pause_s in (0, *RETRY_AFTER_S, *(RESTART_S if self._has_answered else ())):
            time.sleep(pause_s)
            try:
                response = self._admitted(method, path, **options)
            except httpx.TransportError as error:
                problem = str(error) or type(error).__name__
                continue
            if response.status_code not in (502, 503, 504):
                self._has_answered = True
                return self._answer(response)
            problem = f"it answered {response.status_code}"
        raise InputError(f"Cannot reach {self._server}: {problem}. Run the same command again to resume.")

    def _admitted(self, method: str, path: str, **options: Any) -> httpx.Response:
        """Waits for as long as the server's limit on requests asks."""
        for _ in range(MAX_WAITS):
            response = self._http.request(method, path, **options)
            if response.status_code != 429:
                return response
            asked = response.headers.get("Retry-After", "")  # A proxy may give a date, or nothing.
            time.sleep(min(int(asked), LONGEST_WAIT_S) if asked.isdecimal() else RETRY_AFTER_S[-1])
        raise InputError(f"{self._server} has too many requests. Run the same command again to resume.")

    def _answer(self, response: httpx.Response) -> Any:
        if response.status_code == 413:
            raise Refused("The file is larger than the server accepts.")
        if response.is_server_error:
            raise Refused("The server failed on this request. Its log has the details.")
        if not response.headers.get("Content-Type", "").startswith("application/json"):
            raise InputError(f"{self._server} does not answer like Soffit (status {response.status_code}).")
        body = response.json()
        if response.is_success:
            return body
        reasons = " ".join(text if isinstance(text, str) else " ".join(text) for text in body.values())
        raise Refused(reasons) if response.status_code == 400 else InputError(f"The server says: {reasons}")
