import hashlib
import http.server
import re
import threading

import pytest

from absa_jax import metrics
from absa_jax.data import benchmarks, load_benchmark
from absa_jax.errors import DataError

CONTENT = b"nice tea\t1,2 DRINKS 2 0,1\n"
SOURCE = benchmarks.Source("owner/repo", "abc", "data/a.tsv", hashlib.sha256(CONTENT).hexdigest())


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A stand-in for GitHub on loopback, and an empty cache."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            self.send_response(200 if server.content else 404)
            self.end_headers()
            self.wfile.write(server.content)

    server = http.server.HTTPServer(("127.0.0.1", 0), Handler)
    server.content, server.requests = CONTENT, []
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setattr(benchmarks, "HOST", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("ABSA_JAX_CACHE", str(tmp_path / "absa-jax"))
    monkeypatch.delenv("ABSA_JAX_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield server
    server.shutdown()
    server.server_close()


def test_a_file_is_downloaded_once_from_its_pinned_commit(server):
    assert benchmarks.fetch(SOURCE).read_bytes() == benchmarks.fetch(SOURCE).read_bytes() == CONTENT
    assert server.requests == ["/owner/repo/abc/data/a.tsv"]


def test_a_wrong_checksum_is_refused_and_not_kept(server, tmp_path):
    server.content = b"something else"
    with pytest.raises(DataError, match="checksum"):
        benchmarks.fetch(SOURCE)
    assert not [path for path in tmp_path.rglob("*") if path.is_file()]


def test_a_failed_download_says_which_file_to_put_where(server, tmp_path):
    server.content = b""
    path = SOURCE.under(tmp_path / "absa-jax" / "data")
    with pytest.raises(DataError, match=f"{SOURCE.url}.*{re.escape(str(path))}.*ABSA_JAX_DATA"):
        benchmarks.fetch(SOURCE)
    path.write_bytes(CONTENT)
    assert benchmarks.fetch(SOURCE) == path


def test_with_a_data_folder_nothing_is_downloaded(server, tmp_path, monkeypatch):
    monkeypatch.setenv("ABSA_JAX_DATA", str(tmp_path))
    with pytest.raises(DataError, match=r"owner/repo/data/a\.tsv is missing"):
        benchmarks.fetch(SOURCE)
    SOURCE.under(tmp_path).parent.mkdir(parents=True)
    SOURCE.under(tmp_path).write_bytes(CONTENT)
    assert benchmarks.fetch(SOURCE) == SOURCE.under(tmp_path)
    assert not server.requests


def test_a_mistyped_domain_gets_a_suggestion():
    with pytest.raises(DataError, match="Did you mean 'laptop'"):
        load_benchmark("quad", "labtop", "train")


@pytest.mark.parametrize(
    ("task", "domain", "sentences"),
    [
        ("quad", "restaurant", (1530, 171, 583)),
        ("quad", "laptop", (2934, 326, 816)),
        ("quad", "rest15", (834, 209, 537)),
        ("quad", "rest16", (1264, 316, 544)),
        ("triple", "laptop", (906, 219, 328)),
        ("pair", "restaurant", (1266, 310, 492)),
        ("triple", "rest15", (605, 148, 322)),
        ("triple", "rest16", (857, 210, 326)),
    ],
)
def test_every_sentence_is_read_unchanged(data_dir, task, domain, sentences):
    for split, count in zip(("train", "dev", "test"), sentences, strict=True):
        source = benchmarks.find_sources(task, domain)[split]
        content = source.under(data_dir).read_bytes()
        assert hashlib.sha256(content).hexdigest() == source.sha256
        texts = [re.split("\t|####", line)[0] for line in content.decode().splitlines()]
        assert [record.text for record in load_benchmark(task, domain, split, data_dir)] == texts
        assert len(texts) == count


@pytest.mark.parametrize(("domain", "quads"), [("restaurant", 916), ("laptop", 1156)])
def test_distinct_acos_test_quads(data_dir, domain, quads):
    records = load_benchmark("quad", domain, "test", data_dir)
    assert metrics.score(records, records, "quad").offsets == metrics.Score(quads, quads, quads)


def test_the_demo_splits_share_no_sentence():
    splits = [load_benchmark("quad", "demo", split) for split in ("train", "dev", "test")]
    texts = [record.text for records in splits for record in records]
    assert len(texts) == len(set(texts)) > 200
