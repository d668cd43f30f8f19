"""What the host's server and `localcode serve` have in common."""

import hmac
from typing import Any

from tornado.web import Finish, RequestHandler


class ApiHandler(RequestHandler):
    """Takes a `token` from the application's settings, and refuses in the OpenAI format."""

    def prepare(self) -> None:
        token = self.settings["token"]
        given = self.request.headers.get("Authorization", "")
        if token and not hmac.compare_digest(given.encode(), f"Bearer {token}".encode()):
            raise self.refusal(401, "The token is wrong or missing.", "invalid_api_key")

    def refusal(self, status: int, message: str, code: str | None = None) -> Finish:
        self.set_status(status)
        return Finish(_error(status, message, code))

    def write_error(self, status_code: int, **details: Any) -> None:
        self.finish(_error(status_code, self._reason, None))


def _error(status: int, message: str, code: str | None) -> dict[str, Any]:
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return {"error": {"message": message, "type": kind, "code": code, "param": None}}
