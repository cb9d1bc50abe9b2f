// Marker features of a group of rows, and the search over features.

const MAX_FEATURES_WITHOUT_SEARCH = 12;

// Mirrors `Baseline.compute_marker_scores` in Python, which documents the rules.
function computeMarkerScore(variable, moments) {
  const { rule, centre } = variable;
  if (rule === "never") return 0;
  const score = rule === "rare" ? moments.mean * Math.log(moments.mean / centre) : computeEffectSize(variable, moments);
  return (rule === "both" || rule === "circular" ? Math.abs(score) : Math.max(score, 0)) || 0;
}

// Return a group's marker features by descending score. `getMoments` returns the group's moments of a variable.
function findMarkerFeatures(getMoments) {
  const scores = variables.map((variable) => computeMarkerScore(variable, getMoments(variable)));
  const { minRelativeScore, maxReferenceScore } = data.markerThresholds;
  const threshold = Math.max(minRelativeScore * Math.min(max(scores), maxReferenceScore), 1e-6);
  return variables.filter(({ index }) => scores[index] >= threshold).sort((first, second) => scores[second.index] - scores[first.index]);
}

// Each cluster's best marker, then each cluster's second best, and so on; then the other variables; the label last.
let rankedVariables = [];
subscribe(CLUSTERING_KEYS, () => {
  for (const cluster of clusters) cluster.markers = findMarkerFeatures((variable) => computeClusterMoments(cluster, variable));
  const markerLists = sortClustersBySize().map(({ markers }) => markers);
  const ranked = new Set();
  for (const rank of range(max(markerLists.map(({ length }) => length)))) {
    for (const markers of markerLists) if (rank < markers.length) ranked.add(markers[rank]);
  }
  for (const variable of variables) if (variable.role !== "label") ranked.add(variable);
  rankedVariables = [...ranked, ...labelLevels];
});

function renderMarkerTable(markers, means, cluster = null) {
  const renderRow = (variable) => {
    const [groupMean, { mean, centre, scale, isCircular }] = [means[variable.index], variable];
    const isAbove = (reference) => computeDifference(variable, groupMean, reference) > 0;
    // An outlier can shift the overall mean far from the winsorized mean, even beyond the group's mean.
    const isMeanRepresentative = isAbove(centre) === isAbove(mean) && (!scale || Math.abs(mean - centre) / scale < 0.5);
    const overall = isMeanRepresentative
      ? formatStatistic(variable, mean)
      : [formatStatistic(variable, centre), createHtml("small", {}, "outliers clipped")];
    const direction = (isCircular ? ["earlier", "later"] : ["below", "above"])[Number(isAbove(centre))];
    return createHtml("tr", {},
      createHtml("th", { scope: "row", class: direction }, renderVariableLink(variable)),
      createHtml("td", { class: "number" }, createHtml("b", {}, formatStatistic(variable, groupMean)),
        cluster && isMostlyMissing(cluster, variable) && createHtml("small", {}, "mostly missing")),
      createHtml("td", { class: "number muted" }, overall));
  };
  const header = ["Marker feature", "mean", "overall"].map((text, index) => createHtml("th", { scope: "col", class: index > 0 && "number" }, text));
  return markers.length > 0 && createHtml("table", { class: "markers" },
    createHtml("thead", {}, createHtml("tr", {}, header)), createHtml("tbody", {}, markers.map(renderRow)));
}

const renderVariableLink = (variable) => createLink(variable.label, () => showComponentPlane(variable));

function renderLabelFractions(means) {
  const levels = labelLevels.filter(({ index }) => means[index] > 0).sort((first, second) => means[second.index] - means[first.index]);
  const fractions = levels.slice(0, 4).map(({ name, index }) => `${name}: ${formatPercent(means[index])}`);
  return levels.length > 0 && [createHtml("h4", {}, levels[0].column), createHtml("p", {}, fractions.join(" · "), levels.length > 4 && " · …")];
}

// Return the `items` whose `label` contains any of the comma-separated terms in `query`, exact matches first.
function filterByLabel(items, query) {
  const terms = [query, ...query.split(",")].map((term) => term.trim().toLowerCase()).filter(Boolean);
  if (!terms.length) return items;
  const matches = items.filter(({ label }) => terms.some((term) => label.toLowerCase().includes(term)));
  const isExact = ({ label }) => terms.includes(label.toLowerCase());
  return [...matches.filter(isExact), ...matches.filter((item) => !isExact(item))];
}

// Set up the section `id`, which shows the first `pageSize` features, with a search field and a button for more.
function initializeFeatureSection(id, { pageSize, stateKeys, getItems, renderItems }) {
  const section = getElement(id);
  const [searchField, body, footer] = [".feature-search", ".body", ".pagination"].map((selector) => section.querySelector(selector));
  let visibleCount = pageSize;
  function renderSection() {
    const items = getItems();
    const matches = filterByLabel(items, searchField.value);
    section.hidden = !items.length;
    searchField.hidden = items.length <= Math.min(pageSize, MAX_FEATURES_WITHOUT_SEARCH) && !searchField.value;
    setChildren(body, matches.length ? renderItems(matches.slice(0, visibleCount)) : createNote("No feature matches the search."));
    setChildren(footer, matches.length > visibleCount && [
      `${formatInteger(visibleCount)} of ${formatInteger(matches.length)} are shown. `,
      createButton("Show more", () => {
        visibleCount += Math.min(visibleCount, 4 * pageSize);
        renderSection();
      }),
    ]);
  }
  searchField.addEventListener("input", renderSection);
  subscribe([...CLUSTERING_KEYS, ...stateKeys], renderSection);
}
