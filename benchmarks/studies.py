"""Time complete studies, from raw files to the report, with an empty cache: python -m benchmarks.studies"""

import tempfile

from asom_cli.experiment.config.schema import PAPER_METHODS
from benchmarks import workloads
from benchmarks.measure import ASOM, format_table, measure_command, parse_arguments, write_report


def measure_study(name, data_directory):
    """Return (seconds, peak GB) of one repeat of the study `name`."""
    overrides = ["--set", f"methods=[{', '.join(PAPER_METHODS)}, auto]", "--set", "repeats=1"]
    with tempfile.TemporaryDirectory() as directory:
        return measure_command(
            ASOM, "run", name, "--data-dir", data_directory.resolve(), *overrides, cwd=directory
        )


def benchmark_real_data(options):
    rows = []
    for name in ("digits", "piano", "ecg", "bow"):
        if name == "digits" or (options.data / name).exists():
            seconds, peak_memory = measure_study(name, options.data)
            rows.append([name, f"{seconds:.1f} s", f"{peak_memory:.2f} GB"])
    write_report(
        options.out / "studies.md",
        "The studies",
        "One repeat of 10 folds with the paper's eight methods and `auto`, from raw files to the report, with an empty "
        "cache. One run each. Memory is the peak of all processes together.",
        format_table(["Study", "Time", "Peak memory"], rows),
    )


def benchmark_full_size(options):
    directory = workloads.prepare_synthetic_directory(options)
    rows = [
        [name, size_description, "{:.0f} s, {:.2f} GB".format(*measure_study(name, directory))]
        for name, size_description in (("power", "2,075,259 rows"), ("bow", "48,791 documents"))
    ]
    write_report(
        options.out / "full-size.md",
        "The paper's full sizes, on synthetic stand-ins",
        "Generated files in the publishers' formats. From raw files to the report: nine methods, 10 folds, exact ρ.",
        format_table(["Study", "Synthetic input", "Time and peak memory"], rows),
    )


if __name__ == "__main__":
    sections = {"real": benchmark_real_data, "full-size": benchmark_full_size}
    options = parse_arguments(__doc__, list(sections))
    for section in options.only:
        sections[section](options)
