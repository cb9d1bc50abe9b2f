// The distribution of each feature per cluster: a histogram for a continuous feature, and fractions for a categorical one.

const histogramIndexByVariable = new Map(data.distributions.variables.map((variableIndex, index) => [variableIndex, index]));
const createChart = (width, children) => createSvg("svg", { viewBox: `0 0 ${width} 1`, preserveAspectRatio: "none", "aria-hidden": "true" }, children);

// Quartiles are stored for the saved clusters. For the others they are computed from the rows, if all rows are listed.
function getQuartiles(cluster, variable) {
  if (isSavedCluster(cluster)) {
    const start = 3 * (cluster.sourceLabels[0] + 1);
    return [...data.distributions.quartiles[histogramIndexByVariable.get(variable.index)].subarray(start, start + 3)];
  }
  const columnValues = (listsAllRows && valuesByColumn.get(variable.name)) || [];
  const values = columnValues
    .filter((value, row) => !Number.isNaN(value) && getRowCluster(row) === cluster)
    .map((value) => (variable.isCircular ? unwrapHours(value, cluster.means[variable.index]) : value))
    .sort();
  return [0.25, 0.5, 0.75].map((probability) => {
    const position = probability * (values.length - 1);
    const [lower, upper] = [values[Math.floor(position)], values[Math.ceil(position)]];
    return lower + (upper - lower) * (position % 1);
  });
}

// Return the coordinate of `value` on an axis on which every bin has width 1.
function computeBinCoordinate(edges, value) {
  const bin = clamp(edges.findLastIndex((edge) => edge <= value), 0, edges.length - 2);
  return bin + clamp((value - edges[bin]) / (edges[bin + 1] - edges[bin]), 0, 1);
}

function renderQuartileMarks(variable, edges, quartiles) {
  const axisMidpoint = (edges[0] + edges.at(-1)) / 2;
  const [lower, median, upper] = quartiles.map((value) => computeBinCoordinate(edges, variable.isCircular ? unwrapHours(value, axisMidpoint) : value));
  // On a circular axis, the interquartile range may leave at the right end and continue at the left.
  const rangePath = lower <= upper ? `M${lower} 0.92H${upper}` : `M${lower} 0.92H${edges.length - 1}M0 0.92H${upper}`;
  return !Number.isNaN(median) && createSvg("path", { class: "quartiles", d: `${rangePath}M${median} 0.55V1` });
}

// `renderRowCells(cluster)` returns a chart, followed by one text for each of `headers`.
function renderDistributionTable(title, headers, renderRowCells, footer) {
  return createHtml("figure", {}, createHtml("figcaption", {}, createHtml("b", {}, title)),
    createHtml("table", {},
      createHtml("thead", {}, createHtml("tr", {}, createHtml("td"), createHtml("td", { class: "chart" }),
        headers.map((text) => createHtml("th", { scope: "col", class: "number" }, text)))),
      createHtml("tbody", {}, getComparedClusters().map((cluster) => {
        const [chart, ...texts] = renderRowCells(cluster);
        return createHtml("tr", {}, createHtml("th", { scope: "row", title: getDisplayName(cluster) }, renderClusterLabel(cluster)),
          createHtml("td", { class: "chart" }, chart), texts.map((text) => createHtml("td", { class: "number" }, text)));
      })),
      createHtml("tfoot", {}, createHtml("tr", {}, createHtml("td"), footer))));
}

const hasMissingValues = (variable) => clusters.some((cluster) => computeClusterMoments(cluster, variable).count < cluster.size);
const formatMissingFraction = (cluster, variable) => formatPercent(1 - computeClusterMoments(cluster, variable).count / cluster.size);

function renderHistogramAxis(variable, edges) {
  const [binCount, firstBinWidth] = [edges.length - 1, edges[1] - edges[0]];
  // Bins that are centred on integers are labelled with those integers.
  const [lowLabel, highLabel] = firstBinWidth === 1 && Math.abs(edges[0] % 1) === 0.5
    ? [edges[0] + 0.5, edges[binCount] - 0.5].map((value) => formatValue(variable, value))
    : [edges[0], edges[binCount]].map((value) => formatStatistic(variable, value));
  const isLogarithmic = edges[binCount] - edges[binCount - 1] > 1.5 * firstBinWidth;
  const labels = [lowLabel, isLogarithmic && `${formatStatistic(variable, edges[binCount / 2])} (log scale)`, highLabel];
  return createHtml("div", { class: "axis" }, labels.map((text) => text && createHtml("span", {}, text)));
}

function renderHistograms(variable) {
  const histogramIndex = histogramIndexByVariable.get(variable.index);
  const edges = data.distributions.edges[histogramIndex];
  const [binCount, showMissing, { histograms }] = [edges.length - 1, hasMissingValues(variable), getPartition()];
  const binOffset = (histogramIndex * histograms.length) / histogramIndexByVariable.size;
  const renderRowCells = (cluster) => {
    const counts = range(binCount).map((bin) => sum(cluster.sourceLabels.map((label) => histograms[binOffset + bin][label + 1])));
    const renderBar = (count, bin) => {
      const height = Math.max(0.04, (0.8 * count) / max(counts));
      return count > 0 && createSvg("rect", { x: bin + 0.04, width: 0.92, y: 0.84 - height, height, fill: cluster.colour }, createSvg("title", {}, formatCount(count)));
    };
    const quartiles = getQuartiles(cluster, variable);
    return [
      createChart(binCount, [counts.map(renderBar), renderQuartileMarks(variable, edges, quartiles)]),
      formatStatistic(variable, quartiles[1]),
      formatStd(variable, computeClusterMoments(cluster, variable).std),
      ...(showMissing ? [formatMissingFraction(cluster, variable)] : []),
    ];
  };
  const footer = createHtml("td", { class: "chart" }, renderHistogramAxis(variable, edges));
  return renderDistributionTable(variable.label, ["Median", "SD", ...(showMissing ? ["Missing"] : [])], renderRowCells, footer);
}

function renderLevelBars(column) {
  const levels = levelsByColumn.get(column);
  const showMissing = hasMissingValues(levels[0]);
  const renderRowCells = (cluster) => {
    let x = 0;
    const bars = levels.map(({ index, name }, levelIndex) => {
      const width = cluster.means[index] || 0;
      x += width;
      return width > 0 && createSvg("rect", { x: x - width, width, y: 0.15, height: 0.7, fill: getLevelColour(levelIndex) },
        createSvg("title", {}, `${name}: ${formatPercent(width)}`));
    });
    return [createChart(1, bars), ...(showMissing ? [formatMissingFraction(cluster, levels[0])] : [])];
  };
  const legend = createHtml("div", { class: "legend" }, renderLevelLegend(levels));
  return renderDistributionTable(column, showMissing ? ["Missing"] : [], renderRowCells, createHtml("td", { class: "chart" }, legend));
}

function renderFractionBars(variable) {
  const renderRowCells = ({ means, colour }) => [
    createChart(1, createSvg("rect", { width: means[variable.index] || 0, y: 0.15, height: 0.7, fill: colour })),
    formatStatistic(variable, means[variable.index]),
  ];
  return renderDistributionTable(variable.label, ["Fraction"], renderRowCells, createHtml("td"));
}

// A categorical column appears once, at the rank of its first level.
function listDistributions() {
  const items = new Map();
  for (const variable of rankedVariables) {
    const { column, label, index } = variable;
    if (column) items.set(column, { label: column, render: () => renderLevelBars(column) });
    else if (isBinary(variable)) items.set(index, { label, render: () => renderFractionBars(variable) });
    else if (histogramIndexByVariable.has(index)) items.set(index, { label, render: () => renderHistograms(variable) });
  }
  return [...items.values()];
}

initializeFeatureSection("distributions", {
  pageSize: 6,
  stateKeys: ["names"],
  getItems: listDistributions,
  renderItems: (items) => items.map(({ render }) => render()),
});

const omittedHistogramCount = variables.filter((variable) => !isBinary(variable)).length - histogramIndexByVariable.size;
const listsAllValues = listsAllRows && data.distributions.variables.every((index) => valuesByColumn.has(variables[index].name));
subscribe(CLUSTERING_KEYS, () => setChildren(getElement("distribution-limits"),
  omittedHistogramCount > 0 && `The top ${histogramIndexByVariable.size} marker features have histograms; ${formatInteger(omittedHistogramCount)} features have none. `,
  clusters.length > MAX_COMPARED_CLUSTERS && `These are the ${MAX_COMPARED_CLUSTERS} largest clusters. `,
  !listsAllValues && !clusters.every(isSavedCluster) && "Missing medians appear once asom refine has saved these clusters."));
