import io
import json
from collections import Counter

import numpy as np
import pytest
import soundfile

from asom_cli.errors import InputError
from asom_cli.studies.directory import MANIFEST_NAME
from asom_cli.studies.piano import source as piano
from asom_cli.studies.piano.source import Piano, load_recording_urls
from tests.studies.server import ignore_progress

FILE_NAMES = list(load_recording_urls())


def build_tone_wav(*pitches):
    """Return a WAV file with one second of each of `pitches`, in Hz."""
    time = np.arange(44_100) / 44_100
    samples = np.concatenate([np.sin(2 * np.pi * pitch * time) / 2 for pitch in pitches])
    soundfile.write(buffer := io.BytesIO(), samples, 44_100, format="WAV")
    return buffer.getvalue()


@pytest.fixture
def source(server):
    server.files = dict.fromkeys(FILE_NAMES, build_tone_wav(440))
    return Piano(url=server.url, seconds=1, intervals=10)


def test_recording_list_matches_paper_sizes():
    assert Counter(name.split("/")[0] for name in FILE_NAMES) == {"bach": 11, "beethoven": 11, "chopin": 10}
    assert len(set(load_recording_urls().values())) == 32


def test_load_reads_user_directory_from_start_offset(tmp_path):
    for name, pitch in {"Bach/a.WAV": 220, "beethoven/b.wav": 330, "chopin/c.wav": 440}.items():
        (path := tmp_path / "piano" / name).parent.mkdir(parents=True)
        path.write_bytes(build_tone_wav(1000, pitch, 2000))
        path.with_name(f"._{path.name}").write_text("a Finder file")
    dataset = Piano(start=1, seconds=1, intervals=10).load(tmp_path)
    assert [dataset.feature_names[peak] for peak in dataset.X.argmax(axis=1)] == [
        "220 Hz",
        "330 Hz",
        "440 Hz",
    ]
    assert dataset.X.shape == (3, 2205)
    assert not dataset.complete and "3 recordings" in dataset.notes[0]


def test_fetch_records_dead_links_and_continues(source, server, tmp_path):
    del server.files[FILE_NAMES[0]]
    server.faults[FILE_NAMES[20]] = [410]
    for _ in range(2):
        source.fetch(tmp_path, ignore_progress)
    dataset = source.load(tmp_path)
    assert server.requested_names == FILE_NAMES
    assert len(dataset.ids) == 30 and not dataset.complete
    assert f"Excluded because of a dead link: {FILE_NAMES[0]}, {FILE_NAMES[20]}." in dataset.notes

    for name in (FILE_NAMES[0], FILE_NAMES[20]):
        (tmp_path / "piano" / name).write_bytes(build_tone_wav(440))
    dataset = source.load(tmp_path)
    assert dataset.complete and not any("dead" in note for note in dataset.notes)


def test_interrupted_fetch_blocks_load_and_resumes(source, server, tmp_path):
    server.faults[FILE_NAMES[30]] = [429] * 4
    with pytest.raises(InputError, match="Run again"):
        source.fetch(tmp_path, ignore_progress)
    with pytest.raises(InputError, match="is missing 2 of its recordings"):
        source.load(tmp_path)
    server.requests.clear()
    source.fetch(tmp_path, ignore_progress)
    assert server.requested_names == FILE_NAMES[30:]
    assert source.load(tmp_path).complete


def test_fetch_retries_composer_whose_links_all_failed(source, server, tmp_path):
    server.faults = {name: [404] for name in FILE_NAMES if name.startswith("chopin")}
    with pytest.raises(InputError, match="404"):
        source.fetch(tmp_path, ignore_progress)
    source.fetch(tmp_path, ignore_progress)
    assert len(source.list_files(tmp_path)) == 32


@pytest.mark.parametrize("fault", [403, 500, "disconnect", "truncate"])
def test_failing_recording_does_not_stop_others_and_is_retried(source, server, tmp_path, fault):
    server.faults = {name: [fault] * 4 for name in FILE_NAMES[3:5]}
    with pytest.raises(InputError, match=f"(?s)missing: 2.*{FILE_NAMES[3]}.*{FILE_NAMES[4]}.*without them"):
        source.fetch(tmp_path, ignore_progress)
    assert list(dict.fromkeys(server.requested_names)) == FILE_NAMES
    server.faults, server.requests = {}, []
    source.fetch(tmp_path, ignore_progress)
    assert server.requested_names == FILE_NAMES[3:5]
    assert len(source.list_files(tmp_path)) == 32


def test_unreachable_host_is_tried_once_and_other_host_is_fetched(
    source, server, refusing_url, retry_delays, tmp_path, monkeypatch
):
    urls = {
        name: f"{server.url if name.startswith('chopin') else refusing_url}/{name}" for name in FILE_NAMES
    }
    monkeypatch.setattr(piano, "load_recording_urls", lambda: urls)
    monkeypatch.setattr(piano, "REQUEST_DELAY_SECONDS", 0)
    with pytest.raises(InputError, match=r"(?s)missing: 22.*refused.*unavailable: 21") as error:
        Piano().fetch(tmp_path, ignore_progress)
    assert (retry_delays, len(server.requests)) == ([2, 4, 8], 10)
    # Two composers have no recording, so the study could not run.
    assert "To continue" not in str(error.value)


def test_fetch_rejects_error_page_and_manifest_deletion_unblocks(source, server, tmp_path):
    server.files[FILE_NAMES[3]] = b"<html>Try again later</html>"
    for _ in range(2):
        with pytest.raises(InputError, match=f"To continue without them, delete .*{MANIFEST_NAME}"):
            source.fetch(tmp_path, ignore_progress)
    assert server.requested_names == [*FILE_NAMES, FILE_NAMES[3]]
    (tmp_path / "piano" / MANIFEST_NAME).unlink()
    dataset = source.load(tmp_path)
    assert len(dataset.ids) == 31
    assert f"Excluded because the file is missing: {FILE_NAMES[3]}." in dataset.notes


def test_fetch_retries_403_recorded_as_dead_in_manifest(source, server, tmp_path):
    archive_members = {}
    for name, status in zip(FILE_NAMES, (403, 404), strict=False):
        url = f"{server.url}/{name}"
        message = f"Could not download {url}: the server answered {status}. Set dataset.url to a mirror"
        archive_members[name] = {"url": url, "bytes": None, "dead": message}
    (tmp_path / "piano").mkdir()
    (tmp_path / "piano" / MANIFEST_NAME).write_text(json.dumps({"format": 1, "files": archive_members}))
    source.fetch(tmp_path, ignore_progress)
    assert server.requested_names == [FILE_NAMES[0], *FILE_NAMES[2:]]


def test_fetch_delays_requests_to_publishers_but_not_mirror(source, server, tmp_path, monkeypatch):
    delays = []
    monkeypatch.setattr(piano, "sleep", delays.append)
    monkeypatch.setattr(
        piano, "load_recording_urls", lambda: {name: f"{server.url}/{name}" for name in FILE_NAMES}
    )
    source.fetch(tmp_path / "mirrored", ignore_progress)
    assert delays == []
    Piano().fetch(tmp_path / "published", ignore_progress)
    assert delays == [5] * 31
