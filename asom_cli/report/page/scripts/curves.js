// For a series or a spectrum: each cluster's mean curve and standard deviation band, and the selected row's curve.

const MAX_CURVES = 24;
const series = data.variables.series.map((index) => variables[index]);

function renderCurveChart(title, [low, high], shapes) {
  const computeY = (value) => roundCoordinate(clamp((high - value) / (high - low || 1), -1, 2));
  const formatPoints = (values) => values.flatMap((value, x) => (Number.isNaN(value) ? [] : `${x},${computeY(value)}`));
  const renderShape = ({ line, band, colour, isSelectedRow }) => (band
    ? createSvg("polygon", { points: [...formatPoints(band[0]), ...formatPoints(band[1]).reverse()].join(" "), fill: colour })
    : createSvg("polyline", { points: formatPoints(line).join(" "), stroke: colour, class: isSelectedRow && "selected-row" }));
  const axisVariable = { ...series[0], scale: high - low };
  const renderAxis = (className, labels) => createHtml("div", { class: className }, labels.map((text) => createHtml("span", {}, text)));
  return createHtml("figure", { class: "curve" }, createHtml("figcaption", {}, createHtml("b", {}, title)),
    renderAxis("y-axis", [high, low].map((value) => formatStatistic(axisVariable, value))),
    createChart(series.length - 1, shapes.map(renderShape)),
    renderAxis("axis", [series[0], series[series.length >> 1], series.at(-1)].map(({ label }) => label)));
}

function renderCurves() {
  const curves = getComparedClusters().slice(0, MAX_CURVES).map((cluster) => {
    const line = series.map(({ index }) => cluster.means[index]);
    const stds = series.map((variable) => computeClusterMoments(cluster, variable).std || 0);
    return { cluster, colour: cluster.colour, line, band: [-1, 1].map((sign) => line.map((mean, x) => mean + sign * stds[x])) };
  });
  // One outlier would flatten every curve, so the axis ends at most 6 winsorized standard deviations from the mean.
  const computeLimit = (sign) => max(series.map(({ centre, scale }) => sign * centre + 6 * scale));
  const bounds = [-1, 1].map((sign, index) =>
    sign * Math.min(computeLimit(sign), max(curves.flatMap(({ band }) => band[index].map((value) => sign * value)))));
  const row = state.selection?.row;
  const hasRowCurve = row !== undefined && series.every(({ name }) => valuesByColumn.has(name));
  const rowCurves = hasRowCurve ? [{ line: series.map(({ name }) => valuesByColumn.get(name)[row]), isSelectedRow: true }] : [];
  const meanCurves = curves.map(({ line, colour }) => ({ line, colour }));
  const renderClusterChart = ({ cluster, band, colour }, index) => renderCurveChart(renderClusterLabel(cluster), bounds,
    [{ band, colour }, meanCurves[index], ...(hasRowCurve && getRowCluster(row) === cluster ? rowCurves : [])]);
  setChildren(getElement("all-curves"),
    renderCurveChart(["All means", hasRowCurve && `, and ${rows.ids[row]} dashed`], bounds, [...meanCurves, ...rowCurves]));
  setChildren(getElement("cluster-curves"), curves.map(renderClusterChart),
    clusters.length > MAX_CURVES && createNote(`These are ${MAX_CURVES} of ${formatInteger(clusters.length)} clusters.`));
}

if (series.length) subscribe([...CLUSTERING_KEYS, "names", "selection"], renderCurves);
