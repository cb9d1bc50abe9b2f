"""Text extraction from e-mail messages."""

import email
import email.policy
from html.parser import HTMLParser
from pathlib import Path

from asom_cli.readers.corruption import CorruptFileError


def read_mail(path: Path) -> str:
    """Return the subject and body of the message in `path`, without other headers, markup and attachments."""
    message = email.message_from_bytes(path.read_bytes(), policy=email.policy.default)
    subject, body = str(message.get("subject", "")), message.get_body(("plain", "html"))
    if body is None:
        return subject
    if not body.get_content_charset():
        # The standard default is ASCII, but messages without a charset are often UTF-8.
        body.set_param("charset", "utf-8")
    try:
        text = body.get_content()
    except LookupError as error:
        raise CorruptFileError(
            path, f"declares the unknown encoding {body.get_content_charset()!r}"
        ) from error
    if body.get_content_subtype() == "html":
        parser = _VisibleTextParser()
        parser.feed(text)
        parser.close()
        text = " ".join(parser.fragments)
    return f"{subject}\n{text}"


class _VisibleTextParser(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.fragments: list[str] = []
        self.is_hidden = False

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self.is_hidden = tag in ("script", "style")

    def handle_endtag(self, tag: str) -> None:
        self.is_hidden = False

    def handle_data(self, data: str) -> None:
        if not self.is_hidden:
            self.fragments.append(data)
