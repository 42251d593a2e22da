import pytest

from utterkin.foundations.errors import UsageError
from utterkin.server.access import token_for
from utterkin.server.listening import url_of


def test_only_loopback_goes_without_a_token():
    assert [token_for(address, None) for address in ("127.0.0.1", "127.0.1.1", "::1")] == [None] * 3
    made = {token_for(a, given) for a in ("0.0.0.0", "::", "192.0.2.7") for given in (None, "")}
    assert len(made) == 6
    assert min(map(len, made)) >= 32
    assert token_for("127.0.0.1", "mine") == token_for("0.0.0.0", "mine") == "mine"
    with pytest.raises(UsageError, match="ASCII"):
        token_for("127.0.0.1", "two words")


def test_an_ipv6_address_is_bracketed():
    assert url_of("::1", 8000) == "http://[::1]:8000/"


def test_everything_about_the_model_needs_the_token(serve, sound):
    client = serve(token="sesame")
    routes = [("GET", "/model"), ("POST", "/predict"), ("POST", "/timeline"), ("POST", "/analysis")]
    for shown, status in [(b"", 401), (b"Bearer sesam\xe9", 401), (b"Bearer sesame", 200)]:
        request = {"headers": {"authorization": shown, "host": "lab.example"}}
        for method, route in routes:
            files = {"audio": sound} if method == "POST" else None
            assert client.request(method, route, files=files, **request).status_code == status
    assert [client.get(route).status_code for route in ("/", "/health")] == [200, 200]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"origin": "https://other.example"}, 403),
        ({"origin": "null"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:8001"}, 403),
        ({"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"}, 403),
        ({"sec-fetch-site": "same-site"}, 403),
        ({"host": "other.example", "sec-fetch-site": "same-origin"}, 403),
        ({"host": "127.0.0.1.other.example:8000"}, 403),
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000", "sec-fetch-site": "same-origin"}, 200),
    ],
)
def test_other_sites_cannot_call(client, sound, headers, status):
    assert client.post("/predict", files={"audio": sound}, headers=headers).status_code == status


def test_the_page_can_be_linked_to_and_not_framed(client):
    def opened_as(kind):
        return client.get("/", headers={"sec-fetch-site": "cross-site", "sec-fetch-dest": kind})

    assert opened_as("iframe").status_code == 403
    assert opened_as("document").status_code == 200
    policy = opened_as("document").headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "frame-ancestors 'none'" in policy
    assert "unsafe" not in policy
