"""The README sections on when asymmetry helps: the conditions study, and the test of its predictions on real data."""

from pathlib import Path

from asom_cli.report.conditions.effects import CONTRADICTED, HELD, INCONCLUSIVE, ConditionsStudy
from asom_cli.report.conditions.outputs import FIGURE_STEMS
from asom_cli.report.conditions.tables import EFFECT_NOTE, build_prediction_table, describe_effects
from asom_cli.report.tables.markup import escape_markdown, render_markdown_table

SYNTHETIC_DIRECTORY, REAL_DIRECTORY = "conditions", "conditions-real"
SUBJECT_BY_CONTRAST = {
    "Paper's method: lattice": "The paper's method, against its symmetric counterpart `som+kmeans`,",
    "Sample weights a: prototypes": "Weighting the map by a, if its prototypes are clustered instead of its lattice,",
    "Cluster weights η: lattice": "Weighting clusters by η, on the lattice,",
    "Cluster weights η: prototypes": "Weighting clusters by η, on the prototypes,",
    "a on the lattice with exponent: -0.5": "A negative exponent, which favours sparse regions,",
}
"""The contrasts of configs/conditions.yaml that the README describes in words."""


def render_conditions_sections(results_directory: Path) -> list[str]:
    """Return the Markdown blocks of each of the two runs that is in `results_directory`."""
    renderers = {SYNTHETIC_DIRECTORY: _render_effects, REAL_DIRECTORY: _render_predictions}
    return [
        block
        for name, render in renderers.items()
        if (results_directory / name / "manifest.json").exists()
        for block in render(ConditionsStudy(results_directory / name))
    ]


def _render_effects(study: ConditionsStudy) -> list[str]:
    findings = [
        f"- **{SUBJECT_BY_CONTRAST[contrast.name]}** {escape_markdown(describe_effects(study, contrast.name))}."
        for contrast in study.design.contrasts
        if contrast.name in SUBJECT_BY_CONTRAST
    ]
    return [
        "## When does asymmetry help?",
        "The method has two asymmetric components: sample weights a, which favour dense regions, and cluster weights "
        "η, which favour large clusters. We switched each on and off, under one perturbation of the data at a time.",
        f"![The change in ARI from each factor under each condition]({SYNTHETIC_DIRECTORY}/{FIGURE_STEMS['ari']}.png)",
        "\n".join(findings),
        f"{escape_markdown(study.statement)} {EFFECT_NOTE} In the figure, uncoloured cells are not significant. "
        f"[The design](../docs/method.md#the-conditions-study) · [contrasts]({SYNTHETIC_DIRECTORY}/contrasts.md) · "
        + _render_links(SYNTHETIC_DIRECTORY),
    ]


def _render_predictions(study: ConditionsStudy) -> list[str]:
    if not study.design.predictions:
        return []
    table, counts = build_prediction_table(study), study.predictions["outcome"].value_counts()
    rows = [
        [escape_markdown(statement), f"**{outcome}**", *cells] for statement, outcome, *cells in table.rows
    ]
    outcome_counts = ", ".join(
        f"{counts.get(outcome, 0)} {outcome}" for outcome in (HELD, INCONCLUSIVE, CONTRADICTED)
    )
    return [
        "## Does that hold on real data?",
        f"We committed {len(rows)} [predictions](../configs/{REAL_DIRECTORY}.yaml) from the synthetic results, and "
        f"then tested them on {study.n_datasets} perturbed real data sets: **{outcome_counts}**.",
        render_markdown_table(table.header, rows, table.numeric),
        f"![The same effects on real data]({REAL_DIRECTORY}/{FIGURE_STEMS['ari']}.png)",
        f"{escape_markdown(' '.join(table.notes))} {_render_links(REAL_DIRECTORY)}",
    ]


def _render_links(directory_name: str) -> str:
    file_names = {
        "effects with intervals": "effects.md",
        "F1 of the smallest class": f"{FIGURE_STEMS['f1_smallest']}.png",
        "mean ARI and F1 scores": "means.csv",
    }
    return " · ".join(f"[{text}]({directory_name}/{file_name})" for text, file_name in file_names.items())
