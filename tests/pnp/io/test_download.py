import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

import pnp
from pnp.io import download

NAME, CONTENT = "set12/01.png", b"published"


@pytest.fixture
def mirrored_file(tmp_path, monkeypatch):
    """The only registered file, on a loopback mirror. The data directory and the cache are empty."""
    path = tmp_path / "mirror" / download.URL_PREFIXES["set12/"] / "01.png"
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "mirror"))
    threading.Thread(target=server.serve_forever, args=(0.01,)).start()
    monkeypatch.setenv("PNP_MIRROR", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("PNP_DATA", str(tmp_path / "data"))
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setattr(download, "read_registry", lambda: {NAME: hashlib.sha256(CONTENT).hexdigest()})
    yield path
    server.shutdown()
    server.server_close()


def test_download_is_cached(mirrored_file):
    assert download.fetch(NAME).read_bytes() == CONTENT
    mirrored_file.unlink()
    assert download.fetch(NAME).read_bytes() == CONTENT


def test_failed_download_is_retried(mirrored_file, monkeypatch):
    mirrored_file.unlink()
    monkeypatch.setattr("pooch.core.time.sleep", lambda seconds: mirrored_file.write_bytes(CONTENT))
    assert download.fetch(NAME).read_bytes() == CONTENT


def test_hash_mismatch_is_rejected_and_not_cached(mirrored_file, tmp_path):
    mirrored_file.write_bytes(b"modified")
    with pytest.raises(pnp.InputError, match="does not match its hash"):
        download.fetch(NAME)
    assert not list(tmp_path.glob("cache/*/*"))


def test_offline_error_names_url_and_directory(mirrored_file, tmp_path):
    mirrored_file.unlink()
    with pytest.raises(pnp.InputError, match=f"Set12/01.png .* in {tmp_path / 'data' / 'set12'}"):
        download.fetch(NAME)
