from email.message import EmailMessage

import pytest

from asom_cli.readers.mail import read_mail


@pytest.mark.parametrize(
    ("body", "content_options"),
    [
        ("борщ soup", {"cte": "base64"}),
        ("борщ soup", {"cte": "quoted-printable", "charset": "koi8-r"}),
        ("<style>p {color: red}</style><p class='big'>борщ<br>&#115;oup", {"subtype": "html"}),
    ],
)
def test_read_mail_returns_only_subject_and_body(tmp_path, body, content_options):
    message = EmailMessage()
    message["From"], message["Subject"] = "cook@example.org", "Обед"
    message.set_content(body, **content_options)
    message.add_attachment("attached words", filename="notes.txt")
    (tmp_path / "1.eml").write_bytes(message.as_bytes())
    assert read_mail(tmp_path / "1.eml").split() == ["Обед", "борщ", "soup"]
