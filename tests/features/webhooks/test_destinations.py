"""The host guard. Nothing here opens a connection."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelfuse.errors import LabelfuseError
from labelfuse.features.webhooks.destinations import Destinations, RefusedUrl
from labelfuse.settings import Settings, read_settings

LISTED = Destinations(["127.0.0.1:9000", "LocalHost", "[::1]:443", "127.0.0.3:80"])


@pytest.mark.parametrize(
    "url",
    [
        "http://127.0.0.1:9000",
        "https://127.0.0.1:9000/a b?token=x#y",
        "HTTP://LOCALHOST:9001/",
        "https://[::1]/",
        "http://127.0.0.3/",
    ],
)
def test_listed_hosts_are_allowed(url):
    assert LISTED.check(url) == url


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("http://127.0.0.1:9001/", "names 127.0.0.1:9001, which is not listed"),
        ("http://127.0.0.1/", "not listed"),
        ("http://127.0.0.2:9000/", "not listed"),
        ("http://127.1:9000/", "not listed"),
        ("http://[::1]/", "not listed"),
        ("https://127.0.0.3/", "not listed"),
        ("http://sub.localhost/", "not listed"),
        ("http://127.0.0.2#@localhost/", "not listed"),
        ("http://localhost@127.0.0.2/", "user name or a password"),
        ("http://127.0.0.2\\@localhost/", "user name or a password"),
        ("http://me:word@localhost/", "user name or a password"),
        ("ftp://localhost/", "must start with http"),
        ("localhost:9000", "must start with http"),
        ("http:///hook", "and a host"),
        ("", "must start with http"),
        ("http://localhost:0/", "port from 1"),
        ("http://localhost:65536/", "port from 1"),
        ("http://localhost:x/", "not a valid URL"),
        ("http://localhost/\r\nx: y", "not a valid URL"),
        ("http://localhost/\0", "not a valid URL"),
        ("http://localhost/\ud800", "not a valid URL"),
    ],
)
def test_other_urls_are_refused_with_the_cause(url, cause):
    with pytest.raises(RefusedUrl, match=cause):
        LISTED.check(url)


def test_with_no_host_listed_none_is_allowed():
    with pytest.raises(RefusedUrl, match="lists no host at all"):
        Destinations(Settings().webhook_hosts).check("http://127.0.0.1:9000/")


@given(st.lists(st.sampled_from(["127.0.0.1", "127.0.0.2", ":9000", *"@:/\\#?[]%. é"]), max_size=7))
def test_whatever_passes_goes_to_the_listed_host(parts):
    try:
        url = Destinations(["127.0.0.1:9000"]).check("http://" + "".join(parts))
    except RefusedUrl:
        return
    assert (url.raw_host, url.port, url.userinfo) == (b"127.0.0.1", 9000, b"")


@pytest.mark.parametrize(
    ("text", "hosts"), [("", ()), (" localhost, [::1]:9000,", ("localhost", "[::1]:9000"))]
)
def test_the_setting_reaches_a_child_process(monkeypatch, text, hosts):
    monkeypatch.setenv("LABELFUSE_WEBHOOK_HOSTS", text)
    for name, value in read_settings().as_environment().items():
        monkeypatch.setenv(name, value)
    assert read_settings().webhook_hosts == hosts


@pytest.mark.parametrize(
    "entry",
    ["http://localhost", "localhost/x", "*", "::1", "localhost:0", "a@localhost", "127.0.0.999"],
)
def test_a_bad_entry_is_named(monkeypatch, entry):
    monkeypatch.setenv("LABELFUSE_WEBHOOK_HOSTS", f"localhost,{entry}")
    with pytest.raises(LabelfuseError, match=r"LABELFUSE_WEBHOOK_HOSTS: (entry 2|.*999)"):
        Destinations(read_settings().webhook_hosts)
