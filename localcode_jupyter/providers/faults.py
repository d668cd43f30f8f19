"""What a service's refusal means: whether to try again, and what to tell the user."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any

from localcode_jupyter.errors import ModelError

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|prompt is too long|maximum context length"
    r"|exceeds? (the )?(available )?context|context (length|size|window) (of only|is only|has been exceeded)"
    r"|longer than the maximum model length|request_too_large",
    re.IGNORECASE,
)
_BILLING = re.compile(r"insufficient_quota|billing_error|spend_limit|credit balance", re.IGNORECASE)

# A fault inside a stream has a name, but no status of its own.
_STATUSES = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}


@dataclass(frozen=True)
class Fault:
    """A refusal in the service's own words."""

    status: int
    message: str
    labels: str = ""
    """Its codes, types and the parameter at fault."""
    headers: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, payload: Any, status: int = 0, headers: Mapping[str, str] | None = None) -> Fault:
        error = _innermost(payload)
        details = {**_mapping(error.get("details")), **_mapping(error.get("metadata")), **error}
        names = ("code", "type", "param", "error_code", "error_type")
        labels = [str(details[name]) for name in names if details.get(name)]
        statuses = (
            int(label) if re.fullmatch(r"[45]\d\d", label) else _STATUSES.get(label) for label in labels
        )
        words = " ".join(str(details[name]) for name in ("message", "detail", "raw") if details.get(name))
        return cls(status or next(filter(None, statuses), 500), words, " ".join(labels), headers or {})

    def mentions(self, pattern: str) -> bool:
        return bool(re.search(pattern, f"{self.labels} {self.message}", re.IGNORECASE))

    @property
    def is_overflow(self) -> bool:
        return self.status == 413 or bool(_OVERFLOW.search(f"{self.labels} {self.message}"))

    @property
    def is_billing(self) -> bool:
        return self.status == 402 or bool(_BILLING.search(f"{self.labels} {self.message}"))

    @property
    def is_transient(self) -> bool:
        if self.is_billing or self.status in (401, 403):
            return False
        if advice := self.headers.get("x-should-retry"):
            return advice == "true"
        return self.status in (408, 409, 429) or self.status >= 500

    @property
    def retry_after(self) -> float | None:
        """Seconds that the service asks us to wait."""
        with suppress(KeyError, ValueError):
            return float(self.headers["retry-after-ms"]) / 1000
        with suppress(KeyError, ValueError):
            return float(self.headers["retry-after"])
        with suppress(KeyError, ValueError):
            return parsedate_to_datetime(self.headers["retry-after"]).timestamp() - time.time()
        return None

    @property
    def cure(self) -> str:
        if self.is_billing:
            return "Add credit or raise the limit there, or choose another provider with /config provider."
        if self.status == 403:
            return "Check that your key may use this model, or give another with /login."
        if self.status == 404:
            return "Check /model and, for a server of your own, /config base_url."
        if 300 <= self.status < 400:
            return "It points elsewhere, and a key follows no redirect. Use the final address."
        if self.is_transient:
            wait = self.retry_after or 0
            return f"Try again in {wait:.0f} seconds." if wait >= 2 else "Try again in a while."
        return "Try another model with /model, or a new thread with /new."


class Refused(ModelError):
    """The service answered, with an error."""

    def __init__(self, message: str, fault: Fault) -> None:
        super().__init__(message)
        self.fault = fault


class Unreachable(ModelError):
    """No connection could be made."""


class BrokenStream(ModelError):
    """The connection ended before the reply did."""


def _innermost(payload: Any) -> dict[str, Any]:
    if isinstance(payload, list) and payload:
        return _innermost(payload[0])
    if not isinstance(payload, dict):
        return {"message": payload}
    inner = payload.get("error") or payload.get("errors")
    if isinstance(inner, str):
        return {"message": inner, **payload}
    return _innermost(inner) if inner else payload


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}
