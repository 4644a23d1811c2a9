"""One call, to receivers that behave well and badly."""

import asyncio
import socket
import ssl
import subprocess
import time
from email.utils import formatdate

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelfuse.features.webhooks import calls
from labelfuse.features.webhooks.attempts import LONGEST_WAIT_SECONDS, wait_after
from tests.support import receivers
from tests.support.receivers import hang, raw, status


def post(url, seconds=60):
    return asyncio.run(calls.post(httpx.URL(url), {}, b"{}", seconds=seconds))


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (status(500), "the receiver answered 500 Internal Server Error"),
        (status(410), "the receiver answered 410 Gone"),
        (raw(b"HTTP/1.1 599 private\r\n\r\nprivate"), "the receiver answered 599"),
        (raw(b"private\r\n\r\n"), "the receiver hung up, or did not answer in HTTP"),
        (raw(b""), "the receiver hung up, or did not answer in HTTP"),
        (raw(b"HTTP/1.1 200 OK\r\n", b"a: b\r\n" * 999), "did not answer in HTTP"),
    ],
)
def test_a_failure_is_named_without_quoting_the_receiver(receiver, answer, cause):
    receiver.answer = answer
    assert post(receiver.url).cause.endswith(cause)


@pytest.mark.thorough
@pytest.mark.parametrize(
    "answer",
    [
        hang,
        raw(b"HTTP/1.1 200 OK\r\na: ", b"b", every=0.01),
        raw(b"", b"HTTP/1.1 102 Processing\r\n\r\n", every=0.01),
    ],
)
def test_one_deadline_ends_a_call_however_it_drags_on(receiver, answer):
    receiver.answer = answer
    assert "did not answer within" in post(receiver.url, seconds=0.2).cause


def test_nothing_is_sent_once_the_deadline_has_passed(receiver):
    assert post(receiver.url, seconds=-1)
    assert receiver.calls == []


@pytest.mark.parametrize(
    ("then", "every"), [(b"x" * 65_536, 0), (b"x", 0.05)], ids=["fast", "slow"]
)
def test_an_endless_body_is_not_waited_for(receiver, then, every):
    receiver.answer = raw(b"HTTP/1.1 200 OK\r\n\r\n", then, every=every)
    assert post(receiver.url) is None


def test_a_closed_port_is_named():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        failure = post(f"http://127.0.0.1:{unheard.getsockname()[1]}/")
    assert failure.cause == "the connection failed: connection refused"


@pytest.mark.parametrize("code", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(receiver, code):
    with receivers.receiver(status(code, location=receiver.url)) as redirecting:
        assert "redirects are not followed" in post(redirecting.url).cause
    assert receiver.calls == []


def test_proxies_and_netrc_are_ignored(receiver, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password word\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    with receivers.receiver() as proxy:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy"):
            monkeypatch.setenv(name, f"http://{proxy.host}")
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        assert post(receiver.url) is None
    assert proxy.calls == []
    assert "authorization" not in map(str.lower, receiver.calls[0].headers)


def test_https_needs_a_trusted_certificate(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    command = "openssl req -x509 -newkey ed25519 -nodes -subj /CN=test"
    files = ["-keyout", key, "-out", certificate, "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*command.split(), *files], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with receivers.receiver(tls=tls) as secure:
        assert "the certificate is not trusted" in post(secure.url).cause
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        monkeypatch.setattr(calls, "certificates", calls.certificates.__wrapped__)
        assert post(secure.url) is None
    assert len(secure.calls) == 1


def test_retry_after_is_read_as_seconds_or_a_date(receiver):
    def asked(value):
        receiver.answer = status(503, retry_after=value)
        return post(receiver.url).retry_after

    assert asked("120") == 120
    assert 3000 < asked(formatdate(time.time() + 3600, usegmt=True)) <= 3600
    assert asked("soon") == asked("nan") == asked("-1") == asked("²") == 0
    assert wait_after(1, asked("9" * 500)) == LONGEST_WAIT_SECONDS


@given(st.integers(1, 10**9))
def test_waits_double_up_to_the_cap(failures):
    usual = 2 ** (failures - 1) if failures < 10 else 300
    assert 0.8 * usual <= wait_after(failures) <= usual
