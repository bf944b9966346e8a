"""Who may read the pages, over plain HTTP."""

import http.client
import json
from urllib.parse import urlencode, urlsplit

import pytest
from fleet import QUICK, Fleet, wait_for


def ask(fleet, path, method="GET", body=None, **headers):
    own = urlsplit(fleet.json("status")["metrics_url"])
    connection = http.client.HTTPConnection(own.hostname, own.port, timeout=60)
    connection.request(method, path, body, headers)
    answer = connection.getresponse()
    answer.text = answer.read().decode()
    connection.close()
    return answer


def code_path(fleet, *what, token=None):
    url = urlsplit(fleet.json("open", *what, token=token)["sign_in_url"])
    return f"{url.path}?{url.query}"


def post_token(fleet, token, next_path="/", **headers):
    return ask(fleet, "/sign-in", "POST", urlencode({"token": token, "next": next_path}), **headers)


def cookie_of(answer):
    assert answer.status == 303, answer.text
    return answer.headers["Set-Cookie"].split(";")[0]


def test_no_page_shows_anything_to_a_stranger(solo):
    job = solo.json("run", *QUICK, "--note", "private words")["job"]
    for path in ["/", "/jobs", f"/jobs/{job}", "/jobs/999", "/runs/1", f"/compare?job={job}", "/findings/1"]:
        for headers in [{}, {"Accept": "application/json"}, {"Authorization": "Bearer wrong"}]:
            answer = ask(solo, path, **headers)
            assert (answer.status, "private" in answer.text, "gemm" in answer.text) == (401, False, False)


def test_a_code_works_once_and_gives_a_cookie_that_scripts_cannot_read(solo):
    path = code_path(solo, "/jobs?state=failed")
    assert ask(solo, path, "HEAD").status == 401
    first = ask(solo, path)
    assert first.headers["Location"] == "/jobs?state=failed"
    assert {"HttpOnly", "SameSite=Lax"} <= set(first.headers["Set-Cookie"].split("; "))
    assert ask(solo, path).status == 401

    page = ask(solo, "/jobs", Cookie=cookie_of(first))
    assert page.status == 200
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert "unsafe" not in page.headers["Content-Security-Policy"]
    ask(solo, "/sign-out", "POST", Cookie=cookie_of(first))
    assert ask(solo, "/jobs", Cookie=cookie_of(first)).status == 401

    late = code_path(solo)
    solo.sql("UPDATE sign_ins SET expires_at = now()")
    assert ask(solo, late).status == 401


def test_a_sign_in_ends_with_its_token_and_no_secret_is_logged_or_stored(solo):
    made = solo.json("token", "create", "--role", "viewer", "--name", "guest")
    cookie = cookie_of(post_token(solo, made["token"]))
    assert json.loads(ask(solo, "/", Cookie=cookie, Accept="application/json").text)["user"] == "guest"
    unspent = code_path(solo, token=made["token"])
    kept = solo.sql("SELECT sign_ins::text FROM sign_ins UNION ALL SELECT audit::text FROM audit")
    kept += "".join(log.read_text() for log in (solo.home / "run").glob("*.log"))
    assert "guest" in kept
    for secret in (made["token"].split("/")[-1], cookie.split("=")[1], unspent.split("=")[1].split("&")[0]):
        assert secret not in kept

    solo.cli("token", "revoke", made["id"])
    assert [ask(solo, "/", Cookie=cookie).status, ask(solo, unspent).status] == [401, 401]

    brief = cookie_of(post_token(solo, solo.token("viewer", "--ttl", "3s")))
    wait_for(lambda: ask(solo, "/", Cookie=brief).status == 401)


def test_an_agents_token_may_not_read(solo):
    assert post_token(solo, solo.token("agent")).status == 403
    assert ask(solo, "/jobs", Authorization=f"Bearer {solo.token('agent')}").status == 403
    assert ask(solo, "/jobs", Authorization=f"Bearer {solo.token('viewer')}").status == 200


def test_other_sites_are_kept_out(solo):
    token = solo.token("viewer")
    assert ask(solo, "/", Host="other.example").status == 421
    assert post_token(solo, token, Origin="https://other.example").status == 403
    for elsewhere in ["//other.example", "/\\other.example", "https://other.example", "/a\r\nX: y"]:
        assert post_token(solo, token, elsewhere).headers["Location"] in ("/", None)


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/jobs/nameless", 404),
        ("/runs/99999999999999999999", 404),
        ("/findings/0", 404),
        ("/assets/../../etc/passwd", 404),
        ("/jobs?before=x", 400),
        ("/jobs?search=%00", 400),
        ("/jobs?search=%ff", 400),
        ("/jobs?search=%27;--or", 200),
        ("/history?workload=gemm&limit=5000", 400),
        ("/jobs?search=" + "x" * 17000, 431),
    ],
    ids=lambda each: str(each)[:30],
)
def test_a_bad_address_is_refused(solo, path, status):
    assert ask(solo, path, Authorization=f"Bearer {solo.token('viewer')}").status == status


def test_pages_are_read_only_and_sign_ins_are_limited(fragile):
    assert ask(fragile, "/jobs/1", "DELETE").status == 405
    assert ask(fragile, "/sign-in", "POST", **{"Content-Length": "1000000"}).status == 413
    wait_for(lambda: post_token(fragile, "wrong").status == 429)


def test_behind_a_proxy_links_have_its_address_and_metrics_need_a_token(tmp_path):
    with Fleet(tmp_path) as fleet:
        assert "--web-url" in fleet.cli("status").stdout
        fleet.cli("up", "--web-url", "https://regatta.example")
        assert "--web-url" not in fleet.cli("status").stdout
        assert "https://regatta.example/jobs/1\n" in fleet.cli("run", *QUICK).stderr
        answer = ask(fleet, code_path(fleet), Host="regatta.example")
        assert answer.headers["Set-Cookie"].endswith("; Secure")
        assert ask(fleet, "/metrics").status == 401
        fleet.cli("up", "--web-url", "off")
        assert fleet.json("status")["web_url"].startswith("http://127.0.0.1:")
