"""Measure the verdict's error rate on equal methods, and its variation by seed: python -m benchmarks.verdict"""

import json
import subprocess
import tempfile

import numpy as np

from asom_cli.experiment.config.schema import PAPER_METHODS
from asom_cli.metrics.verdict import CONTRADICTED, SUPPORTED, evaluate_best_claim
from asom_cli.report.tables.claims import CLAIMS
from benchmarks.measure import ASOM, format_table, parse_arguments, write_report
from tests.metrics.simulation import simulate_equal_methods

N_RUNS = 1_000
SEEDS = range(5)


def simulate_error_rates(n_samples, n_methods, n_repeats):
    rng = np.random.default_rng(0)
    outcomes = [
        evaluate_best_claim(
            simulate_equal_methods(rng, n_samples, n_methods, n_repeats), "0", n_repeats
        ).outcome
        for _ in range(N_RUNS)
    ]
    return [f"{outcomes.count(outcome) / N_RUNS:.1%}" for outcome in (SUPPORTED, CONTRADICTED)]


def benchmark_error_rates(options):
    designs = [(20, 8, 10), (60, 8, 10), (60, 2, 10), (600, 8, 3), (600, 8, 1)]
    header = [
        "Objects",
        "Methods",
        "Repeats",
        "Wrongly supported",
        "Wrongly contradicted",
    ]
    return [
        f"Each row is {N_RUNS:,} runs of ten-fold cross-validation on synthetic data. Every method is a nearest-mean "
        "classifier on its own, equally noisy, measurement of two classes. None is better than another, so any "
        "verdict but *not supported* is wrong. No method is set aside as being at chance level, which could only "
        "lower these rates.",
        format_table(header, [[*design, *simulate_error_rates(*design)] for design in designs]),
    ]


def benchmark_seeds(options):
    rows = []
    for study in ("piano", "ecg"):
        for seed in SEEDS if (options.data / study).is_dir() else ():
            with tempfile.TemporaryDirectory() as directory:
                command = [ASOM, "run", study, "--json", "--jobs", "1", "--data-dir", options.data.resolve()]
                command += ["--set", f"seed={seed}", "--set", f"methods=[{', '.join(PAPER_METHODS)}]"]
                verdicts = json.loads(subprocess.check_output(command, cwd=directory))["verdicts"]
            accuracy = verdicts[0]
            comparison = f"{accuracy['difference']:+.3f} against {accuracy['rival']}, p = {accuracy['p_corrected']:.3f}"
            rows.append([study, seed, *(claim["verdict"] for claim in verdicts), comparison])
    header = ["Study", "Seed", *CLAIMS.values(), "Accuracy: difference and corrected p"]
    return rows and [
        "The shipped configs, with 10 repeats of 10 folds. Only the seed changes.",
        format_table(header, rows),
    ]


def main():
    sections = {
        "errors": (benchmark_error_rates, "The verdict on equal methods"),
        "seeds": (benchmark_seeds, "The verdict under other seeds"),
    }
    options = parse_arguments(__doc__, list(sections))
    for name, (measure, title) in sections.items():
        if name in options.only and (paragraphs := measure(options)):
            write_report(options.out / f"verdict-{name}.md", title, *paragraphs)


if __name__ == "__main__":
    main()
