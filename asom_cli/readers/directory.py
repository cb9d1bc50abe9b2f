"""Directories of text, audio or WFDB files, in which each file is one sample."""

from pathlib import Path

from asom_cli.errors import InputError
from asom_cli.readers.audio import AUDIO_SUFFIXES

SAMPLE_SUFFIXES = {
    "wfdb": (".hea",),
    "audio": AUDIO_SUFFIXES,
    "text": (".txt", ".text", ".md", ".rst", ".eml", ""),
}


def list_visible_files(path: Path, hidden_prefixes: tuple[str, ...] = (".",)) -> list[Path]:
    """Return the sorted files below `path`, or `path` itself, without those under `hidden_prefixes`."""
    return [
        file
        for file in (sorted(path.rglob("*"), key=lambda file: file.parts) if path.is_dir() else [path])
        if file.is_file()
        and not any(
            path_component.startswith(hidden_prefixes) for path_component in file.relative_to(path).parts
        )
    ]


def find_sample_files(path: Path, kind: str | None = None) -> tuple[str, list[Path], int]:
    """Return `kind` (by default the most frequent one), the files of that kind, and the number of other files."""
    files = list_visible_files(path)
    files_by_kind = {
        name: [file for file in files if file.suffix.lower() in suffixes]
        for name, suffixes in SAMPLE_SUFFIXES.items()
    }
    selected_kind = kind or max(files_by_kind, key=lambda name: len(files_by_kind[name]))
    if not (members := files_by_kind[selected_kind]):
        expected = f"{kind} files, which the model was fitted on" if kind else "text, sound or WFDB files"
        raise InputError(f"{path} holds no {expected}. For a table, name its file and not the directory.")
    # The signal and annotation files of a WFDB record share the stem of its header.
    stems = {file.with_suffix("") for file in members}
    return selected_kind, members, sum(file.with_suffix("") not in stems for file in files)
