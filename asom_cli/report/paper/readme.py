"""Write `results/README.md`: the verdicts of all studies, computed from their result files."""

from collections import Counter
from pathlib import Path

from asom_cli.experiment.config.schema import SUPERVISED
from asom_cli.metrics.significance import run_paired_test
from asom_cli.metrics.verdict import CONTRADICTED, NOT_SUPPORTED, SUPPORTED
from asom_cli.report.paper.ablations import render_ablation_section
from asom_cli.report.paper.interpretations import render_interpretation_section
from asom_cli.report.paper.paper_study import PaperStudy, SweptStudy
from asom_cli.report.results import MAJORITY, METHOD_DESCRIPTIONS, Study
from asom_cli.report.tables.claims import (
    CLAIMS,
    DECISION_RULE,
    ClaimResult,
    describe_majority_comparison,
    evaluate_claims,
    evaluate_frozen_claims,
    format_mean_difference,
)
from asom_cli.report.tables.formatting import format_score, join_names
from asom_cli.report.tables.markup import escape_markdown, render_markdown_table, write_text
from asom_cli.report.tables.overlap import CLAIMED_ERROR_RATE, compute_overlap_errors, list_supporting_methods


def write_readme(
    path: Path,
    studies: list[PaperStudy],
    additional_studies: dict[str, Study],
    figure_numbers: dict[str, int],
    asymmetry_sections: list[str],
) -> None:
    """Write the README to `path`. Each section is a list of Markdown blocks."""
    blocks = [
        "# Does the method work?",
        *(
            ["**These results are from SYNTHETIC data.**"]
            if any(study.is_synthetic for study in studies)
            else []
        ),
        *_render_verdict_section(studies),
        *asymmetry_sections,
        *_render_frozen_section(studies),
        *_render_sweep_sections(studies),
        *_render_overlap_section(studies),
        *_render_our_method_section({study.name: study.main_run for study in studies} | additional_studies),
        "## The studies",
        *(
            block
            for index, study in enumerate(studies)
            for block in _render_study(study, index, figure_numbers)
        ),
        *(block for name, run in additional_studies.items() for block in _render_additional_study(name, run)),
        "`make tables DATA=DIR` writes this page and every table. [Result files](../docs/results.md) explains them.",
    ]
    write_text(path, "\n\n".join(blocks) + "\n")


def _render_verdict_section(studies: list[PaperStudy]) -> list[str]:
    claim_results = [result for study in studies for result in study.claim_results]
    incomplete_names = [study.name for study in studies if not study.main_run.data["complete"]]
    rows = [
        [f"[{study.name}](#{study.name.lower()})", *map(_render_verdict_cell, study.claim_results)]
        for study in studies
    ]
    findings = []
    for study in studies:
        accuracy, scores = study.claim_results[0], study.main_run.scores
        sentences = f"{accuracy.conclusion} {accuracy.power} {describe_majority_comparison(scores)}"
        findings.append(f"- **{study.name}** ({scores.design}): {escape_markdown(sentences)}")
    return [
        f"The paper makes {len(CLAIMS)} claims for its method in each of {len(studies)} studies. Of these "
        f"{len(claim_results)}, our runs find **{_format_outcome_counts(claim_results)}**. "
        "“Not supported” does not mean refuted."
        + (f" Not on the publisher's full data: {join_names(incomplete_names)}." if incomplete_names else ""),
        " ".join(
            f"`{method}` is {METHOD_DESCRIPTIONS[method]}." for method in ("asom+akmeans", "asom+kmeans")
        ),
        render_markdown_table(["Study", *CLAIMS.values()], rows),
        "Each cell has the mean difference between the proposed method and the baseline that decides the verdict, or "
        "is closest to deciding it, with the 95% confidence interval. The verdict is adjusted for the number of "
        "baselines and the interval is not, so an interval can exclude 0 without deciding the verdict. For "
        "uncertainty, negative is better. *MDE* is the minimum detectable effect: the smallest true mean difference "
        "that the test detects with 80% power.",
        "On accuracy:",
        "\n".join(findings),
        f"{DECISION_RULE} We made this rule stricter after seeing the first results: "
        "[the method](../docs/method.md#the-verdict-rule) says why.",
    ]


def _format_outcome_counts(claim_results: list[ClaimResult]) -> str:
    counts = Counter(result.verdict.outcome for result in claim_results)
    return join_names(
        [f"{counts[outcome]} {outcome}" for outcome in (SUPPORTED, NOT_SUPPORTED, CONTRADICTED)]
    )


def _render_verdict_cell(result: ClaimResult) -> str:
    verdict = result.verdict
    if result.claim == "significance":
        lines = [f"better than {verdict.beaten} of {verdict.compared}"]
    else:
        lines = [
            format_mean_difference(verdict.test),
            f"against {escape_markdown(verdict.rival or 'no baseline')}",
        ]
    return "<br>".join([f"**{verdict.outcome}**", *lines, f"MDE: {format_score(verdict.test.detectable)}"])


def _render_frozen_section(studies: list[PaperStudy]) -> list[str]:
    frozen_results = [
        (study, results) for study in studies if (results := evaluate_frozen_claims(study.main_run))
    ]
    if not frozen_results:
        return []
    rows = [
        [
            study.name,
            format_score(study.claim_results[0].mean),
            format_score(results[0].mean),
            *map(_render_verdict_cell, results),
        ]
        for study, results in frozen_results
    ]
    outcome_counts = _format_outcome_counts([result for _, results in frozen_results for result in results])
    header = ["Study", "Accuracy, our interpretation", "Accuracy, frozen interpretation", *CLAIMS.values()]
    return [
        "## An interpretation selected on other data",
        "Another interpretation of the paper might score higher. We [selected one on other data]"
        "(benchmarks/reading.md), without these studies, and froze it as `frozen-reading`. Against the same "
        f"baselines, its claims are **{outcome_counts}**.",
        render_markdown_table(header, rows),
        "The frozen interpretation clusters the neurons' prototypes, while the baselines that use a map cluster the "
        "2-D lattice. So an improvement need not come from asymmetry, and its uncertainty is measured in more "
        "dimensions than theirs, which is a disadvantage. In the next section the baselines use the same space.",
    ]


def _render_sweep_sections(studies: list[PaperStudy]) -> list[str]:
    swept_studies = [study for study in studies if isinstance(study, SweptStudy)]
    if not swept_studies:
        return []
    heading, *blocks = render_interpretation_section(swept_studies)
    omissions = [
        f"**{study.name} is missing from this section and the next,** because `asom run {study.key}-readings` was "
        "not run with the others."
        for study in studies
        if not isinstance(study, SweptStudy)
    ]
    return [heading, *omissions, *blocks, *render_ablation_section(swept_studies)]


def _render_overlap_section(studies: list[PaperStudy]) -> list[str]:
    rows = []
    for study in studies:
        run = study.main_run
        if (overlap_errors := compute_overlap_errors(run.scores)) is not None:
            overlap_errors = overlap_errors.loc[[run.proposed, *run.baselines]]
            proposed_row = next(overlap_errors.itertuples())
            rows.append(
                [
                    f"[{study.name}]({study.key}/overlap.md)",
                    format_score(proposed_row.wrong),
                    format_score(proposed_row.wrong_elsewhere),
                    f"{proposed_row.folds_reaching} of {proposed_row.folds}",
                    escape_markdown(join_names(list_supporting_methods(overlap_errors))) or "none",
                ]
            )
    header = [
        "Study",
        "Error rate",
        "Error rate elsewhere",
        f"Folds reaching {CLAIMED_ERROR_RATE:.0%}",
        "Methods for which it holds",
    ]
    introduction = (
        "Section 7.2 justifies the uncertainty score: in every fold of the text study, at least "
        f"{CLAIMED_ERROR_RATE:.0%} of the samples in overlapping areas were misclassified. The numbers are the "
        "proposed method's, on held-out samples. The last column covers all of the paper's methods."
    )
    heading = "## Are uncertain samples misclassified?"
    return [heading, introduction, render_markdown_table(header, rows)] if rows else []


def _render_our_method_section(runs: dict[str, Study]) -> list[str]:
    rows = []
    for name, run in runs.items():
        accuracies = run.scores.get_scores_by_method("accuracy")
        our_methods = run.manifest["ours"]
        excluded_methods = (*our_methods, run.manifest["frozen"], *run.manifest["references"])
        paper_methods = [method for method in accuracies if method not in excluded_methods]
        for method in our_methods if paper_methods else []:
            best_method = max(paper_methods, key=lambda candidate: accuracies[candidate].mean())
            rows.append(
                [
                    run.format_title(name),
                    f"{escape_markdown(method)} {format_score(accuracies[method].mean())}",
                    f"{escape_markdown(best_method)} {format_score(accuracies[best_method].mean())}",
                    format_mean_difference(
                        run_paired_test(accuracies[method], accuracies[best_method], run.scores.repeats)
                    ),
                    format_score(accuracies[MAJORITY].mean()),
                    format_score(accuracies[SUPERVISED].mean())
                    if SUPERVISED in run.scores.references
                    else "",
                ]
            )
    header = ["Study", "Ours", "Best of the paper's", "Mean difference", "Majority", "Supervised"]
    introduction = (
        "It is not from the paper and is excluded from the verdict. *Supervised* is logistic regression on the same "
        "features, which distinguishes weak features from a weak method. Mean accuracy on the same folds:"
    )
    return ["## Our own method", introduction, render_markdown_table(header, rows)] if rows else []


def _render_study(study: PaperStudy, index: int, figure_numbers: dict[str, int]) -> list[str]:
    links = [f"[Table {number}](paper/table-{number}.md)" for number in (2 * index + 1, 2 * index + 2)]
    links += _render_table_links(study.key)
    if isinstance(study, SweptStudy):
        links.append(f"[sweep]({study.key}-readings/sweep.csv)")
    blocks = [f"### {study.name}", *_render_evidence(study.main_run), " · ".join(links)]
    if figure_number := figure_numbers.get(study.key):
        caption = f"Figure {figure_number}. U-matrices on one colour scale, with each sample's class marked"
        blocks += [f"![{caption}](paper/figure-{figure_number}.png)", f"{caption}."]
    return blocks


def _render_additional_study(name: str, run: Study) -> list[str]:
    note = "Not one of the paper's studies, and not counted above."
    return [f"### {name}", note, *_render_evidence(run), " · ".join(_render_table_links(run.directory.name))]


def _render_evidence(run: Study) -> list[str]:
    list_items = [
        f"- **{CLAIMS[result.claim]}: {result.verdict.outcome}.** "
        + escape_markdown(" ".join([result.evidence, result.power, *result.remarks]))
        for result in evaluate_claims(run)
    ]
    return [escape_markdown(" ".join([run.statement, *run.data["notes"]])), "\n".join(list_items)]


def _render_table_links(directory_name: str) -> list[str]:
    file_names = {"accuracy per class": "accuracy.md", "t-tests": "ttest.md", "folds": "folds.csv"}
    return [f"[{text}]({directory_name}/{file_name})" for text, file_name in file_names.items()]
