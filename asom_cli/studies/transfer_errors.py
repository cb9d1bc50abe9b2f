"""Classification of failed HTTP requests: the cause, the remedy, and whether a retry can succeed."""

import os
import socket
import ssl
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

import requests
from urllib3 import Retry, exceptions

TRANSIENT_STATUSES = (408, 429, 500, 502, 503, 504)
RATE_LIMIT_DELAY_SECONDS = 60
MAX_RETRY_DELAY_SECONDS = 3600
RETRY_REMEDY = "Run again later to resume."
CONTACT_REMEDY = "The server may require contact details: set ASOM_CONTACT to your e-mail address."
CERTIFICATE_REMEDY = (
    "If your network's proxy or the server uses a private certificate authority, set REQUESTS_CA_BUNDLE to a PEM "
    "file with that authority's certificate. Only the publisher can renew an expired certificate."
)


@dataclass(eq=False)
class TransferError(Exception):
    """A failed request. `reason` is a clause, and `remedies` are sentences."""

    reason: str
    remedies: tuple[str, ...] = ()
    is_retryable: bool = False
    affects_host: bool = False
    """Whether requests for the host's other files would fail too."""
    requested_delay: float | None = None
    """The seconds that the server requires before the next request."""

    def __str__(self) -> str:
        return self.reason


def create_status_error(response: requests.Response) -> TransferError:
    """Return the error for a `response` with a status of 400 or above."""
    status = response.status_code
    reason = f"the server answered {status}"
    needs_contact = status in (403, 429) and not os.environ.get("ASOM_CONTACT", "").strip()
    remedies: tuple[str, ...] = (CONTACT_REMEDY,) if needs_contact else ()
    if status not in TRANSIENT_STATUSES:
        return TransferError(reason, remedies)
    delay: float | None = RATE_LIMIT_DELAY_SECONDS if status == 429 else None
    with suppress(exceptions.InvalidHeader):
        delay = Retry().get_retry_after(response.raw) or delay
    is_delay_acceptable = (delay or 0) <= MAX_RETRY_DELAY_SECONDS
    return TransferError(
        reason if is_delay_acceptable else f"{reason} and requests a delay of over an hour",
        (*remedies, RETRY_REMEDY),
        is_retryable=is_delay_acceptable,
        affects_host=delay is not None,
        requested_delay=delay,
    )


def create_request_error(error: Exception, url: str) -> TransferError:
    """Return the error for a request to `url` that raised `error` before the response headers arrived."""
    causes = list(_iterate_causes(error))
    root_cause, detail = causes[-1], _describe_root_cause(error)
    # After a redirect, the host that failed is not that of `url`.
    failed_url = getattr(getattr(error, "request", None), "url", url)
    is_same_host = urlsplit(failed_url).netloc.lower() == urlsplit(url).netloc.lower()
    if isinstance(root_cause, ssl.SSLCertVerificationError):
        reason = f"the server's certificate failed verification ({root_cause.verify_message.rstrip('.')})"
        return TransferError(reason, (CERTIFICATE_REMEDY,), affects_host=is_same_host)
    # The other subclasses of SSLError report a closed connection.
    if type(root_cause) is ssl.SSLError:
        return TransferError(f"TLS failed ({detail})", (CERTIFICATE_REMEDY,), affects_host=is_same_host)
    if isinstance(error, requests.exceptions.ProxyError):
        remedy = "Check HTTPS_PROXY and HTTP_PROXY."
        reason = f"the connection to the proxy failed ({detail})"
        return TransferError(reason, (remedy,), is_retryable=True, affects_host=is_same_host)
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        # NewConnectionError, for a refused connection or a failed name lookup, is a ConnectTimeoutError.
        is_unreachable = any(isinstance(cause, exceptions.ConnectTimeoutError) for cause in causes)
        reason = f"the connection failed ({detail})"
        return TransferError(
            reason, (RETRY_REMEDY,), is_retryable=True, affects_host=is_unreachable and is_same_host
        )
    # requests raises a plain OSError for a certificate bundle that does not exist.
    if type(error) is OSError:
        return TransferError(
            f"the request failed ({detail})", ("Check REQUESTS_CA_BUNDLE.",), affects_host=True
        )
    return TransferError(f"the request failed ({detail})")


def create_interruption_error(error: Exception) -> TransferError:
    """Return the error for a response body whose stream raised `error`."""
    reason = f"the transfer was interrupted ({_describe_root_cause(error)})"
    return TransferError(reason, (RETRY_REMEDY,), is_retryable=True)


def _describe_root_cause(error: BaseException) -> str:
    match list(_iterate_causes(error))[-1]:
        case socket.gaierror(strerror=detail):
            return f"the host name cannot be resolved: {detail}"
        case TimeoutError():
            return "timed out"
        case exceptions.IncompleteRead():
            return "the server closed the connection before the end of the file"
        case cause:
            return " ".join(str(getattr(cause, "strerror", None) or cause).split())[:200].rstrip(".")


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
