// The mean of each feature in each cluster, coloured by effect size.

const DIVERGING = ["#4a90c9", "#a9cde8", "#ffffff", "#f8c3a0", "#e8794a"];
const MAX_EFFECT_SIZE = 2;
const MAX_COMPARED_CLUSTERS = 100;

// The limit keeps the report responsive when a method returns thousands of tiny clusters.
function getComparedClusters() {
  const largestClusters = new Set(sortClustersBySize().slice(0, MAX_COMPARED_CLUSTERS));
  return clusters.filter((cluster) => largestClusters.has(cluster));
}

function renderHeatMapRow(variable, columns) {
  const renderCell = (cluster) => {
    const moments = computeClusterMoments(cluster, variable);
    const needsFootnote = moments.count > 0 && isMostlyMissing(cluster, variable);
    const colour = interpolateColour(DIVERGING, 0.5 + (computeEffectSize(variable, moments) || 0) / (2 * MAX_EFFECT_SIZE));
    const attributes = { class: needsFootnote ? "number mostly-missing" : "number", style: `background: ${colour}` };
    return createHtml("td", attributes, formatStatistic(variable, moments.mean));
  };
  return createHtml("tr", {},
    createHtml("th", { scope: "row" }, renderVariableLink(variable), variable.role === "described" && createHtml("small", {}, " not used for clustering")),
    createHtml("td", { class: "number muted" }, formatStatistic(variable, variable.mean)),
    columns.map(renderCell));
}

function renderHeatMap(visibleVariables) {
  const columns = getComparedClusters();
  const renderHeader = (cluster) => createHtml("th", { scope: "col", class: "number", style: `--item-colour: ${cluster.colour}` },
    createHtml("label", {}, data.fit && cluster.number !== NOISE && [createMergeCheckbox(cluster), " "],
      getCustomName(cluster) || cluster.number === NOISE || columns.length <= 6 ? getDisplayName(cluster) : String(cluster.number)));
  // Group the features by the cluster with their highest mean, which gives a block pattern. Categorical levels come last.
  const findMaxColumn = (variable) => {
    const differences = columns.map(({ means }) => computeDifference(variable, means[variable.index], variable.centre));
    return Math.max(differences.indexOf(max(differences)), 0);
  };
  const getSortKey = (variable) => (variable.column ? columns.length + variable.index : findMaxColumn(variable));
  const sortedVariables = visibleVariables.toSorted((first, second) => getSortKey(first) - getSortKey(second));
  const table = createHtml("table", { class: "heat-map" },
    createHtml("thead", {}, createHtml("tr", {}, createHtml("td"), createHtml("th", { scope: "col", class: "number" }, "All"), columns.map(renderHeader))),
    createHtml("tbody", {},
      createHtml("tr", { class: "muted" }, createHtml("th", { scope: "row" }, `Number of ${sampleNoun}s`),
        [data.objects, ...columns.map(({ size }) => size)].map((size) => createHtml("td", { class: "number" }, formatInteger(size)))),
      sortedVariables.map((variable) => renderHeatMapRow(variable, columns))));
  return [
    table,
    table.querySelector(".mostly-missing") && createNote("* More than half of these values are missing."),
    columns.length < clusters.length && createNote(`These are the ${MAX_COMPARED_CLUSTERS} largest clusters.`),
  ];
}

initializeFeatureSection("compare", { pageSize: 30, stateKeys: ["names"], getItems: () => rankedVariables, renderItems: renderHeatMap });
setChildren(getElement("heat-map-legend"), createColourBar(DIVERGING, `Effect size −${MAX_EFFECT_SIZE}`, `+${MAX_EFFECT_SIZE}`));
