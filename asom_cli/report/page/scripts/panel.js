// The detail panel next to the map: a neuron, a cluster, a row, or search results.

const MEMBER_PAGE_SIZE = 10;
const panel = getElement("panel");
const allRowsHint = data.fit ? "labels.csv has every row." : "";

function renderPanel(item) {
  const isSearching = !state.selection && rowSearch.value.trim() !== "";
  const renderContent = isSearching ? renderSearchResults
    : !item ? renderHint
    : "row" in item ? renderRowDetails
    : "neuron" in item ? renderNeuronDetails
    : renderClusterDetails;
  panel.classList.toggle("active", isSearching || state.selection !== null);
  const closeButton = createButton("×", () => updateState({ selection: null }), { class: "close", "aria-label": "Clear the selection" });
  setChildren(panel, state.selection && closeButton, renderContent(item));
  panel.scrollTop = 0;
}

const renderHint = () => createNote(
  `Hover over a neuron to see its ${sampleNoun}s, and click or tap to select it. Click a cluster in the legend to list its members.`);

function renderRowLink(row) {
  return [
    createLink(rows.ids[row], () => selectItem({ row })),
    outlierRows.has(row) && createHtml("small", {}, " outlier"),
    rows.texts[row] && createHtml("span", { class: "excerpt" }, rows.texts[row]),
  ];
}

function renderMemberList(members, totalCount) {
  return [
    members.length > 0 && createPagedList(members, MEMBER_PAGE_SIZE, renderRowLink),
    members.length < totalCount && createNote(`This report lists ${formatInteger(members.length)} of these ${formatInteger(totalCount)}. ${allRowsHint}`),
  ];
}

function renderSearchResults() {
  const matches = searchRows();
  const renderMatch = (row) => [createSwatch(getRowCluster(row).colour), renderRowLink(row)];
  return [
    createHtml("h3", {}, `${formatCount(matches.length)} found`),
    matches.length > 0 && createPagedList(matches, 2 * MEMBER_PAGE_SIZE, renderMatch),
    !matches.length && data.fit?.empty > 0 && createNote(`Rows in which every value is missing are not on the map. ${allRowsHint}`),
    !listsAllRows && createNote(`The search covers the ${formatCount(rows.ids.length)} in this report, of ${formatInteger(data.objects)}. ${allRowsHint}`),
  ];
}

function renderNeuronDetails({ map, neuron }) {
  const means = maps[map].planes.map((plane) => plane[neuron]);
  const members = filterRows((row) => rows.neurons[map][row] === neuron);
  const membersByCluster = Map.groupBy(members, getRowCluster);
  // Component planes store only means, so the moments of a circular variable come from the listed rows.
  const getMoments = (variable) => {
    if (!variable.isCircular) return { mean: means[variable.index] };
    const values = valuesByColumn.get(variable.name);
    return mergeMoments(variable, values ? members.map((row) => ({ count: Number(!Number.isNaN(values[row])), mean: values[row] })) : []);
  };
  const otherMap = maps.length - 1 - map;
  return [
    createHtml("h3", {}, `Neuron ${neuron}`),
    createNote([maps.length > 1 && getMapTitle(map), formatCount(maps[map].hits[neuron]), activeLayer.describeNeuron(map, neuron)].filter(Boolean).join(" · ")),
    otherMap !== map && members.length > 0 && createNote(
      `The dark badges on the ${maps[otherMap].name} map count its ${listsAllRows ? "" : "listed "}${sampleNoun}s by their best-matching unit there.`),
    renderLabelFractions(means),
    renderMarkerTable(findMarkerFeatures(getMoments).slice(0, 5), means),
    countNeuronClusters(map, neuron).map(([cluster, count]) => createHtml("div", { class: "group" },
      createHtml("h4", {}, renderClusterLink(cluster), `: ${formatCount(count)}`),
      renderMemberList(membersByCluster.get(cluster) ?? [], count))),
  ];
}

const formatClusterSize = ({ size }) => `${formatCount(size)}, ${formatPercent(size / data.objects)} of all`;

function renderClusterDetails(item) {
  const cluster = clusterBySourceLabel.get(item.cluster);
  return [
    createHtml("h3", {}, renderClusterLabel(cluster)),
    createNote(formatClusterSize(cluster)),
    renderLabelFractions(cluster.means),
    createHtml("h4", {}, hasConfidence() ? "Members, by descending confidence" : "Members"),
    renderMemberList(filterRows((row) => getRowCluster(row) === cluster), cluster.size),
  ];
}

function renderRowDetails({ row }) {
  const cluster = getRowCluster(row);
  const variableByName = new Map(variables.filter(({ column }) => !column).map((variable) => [variable.name, variable]));
  const renderColumn = (column, columnIndex) => {
    const variable = !column.levels && variableByName.get(column.name);
    return createHtml("tr", {}, createHtml("th", { scope: "row" }, column.name),
      createHtml("td", { class: "number" }, formatValue(column, rows.cells[columnIndex][row])),
      createHtml("td", { class: "number muted" }, variable && formatStatistic(variable, cluster.means[variable.index])));
  };
  const header = ["", `This ${sampleNoun}`, "Cluster mean"].map((text) => createHtml("th", { scope: "col", class: "number" }, text));
  return [
    createHtml("h3", {}, rows.ids[row]),
    createHtml("p", {}, renderClusterLink(cluster)),
    maps.map((_, map) => {
      const neuron = rows.neurons[map][row];
      return createHtml("p", {}, `Best-matching unit${maps.length > 1 ? ` on the ${maps[map].name} map` : ""}: `,
        createLink(`Neuron ${neuron}`, () => selectItem({ map, neuron })));
    }),
    hasConfidence() && createNote(`Confidence of the cluster assignment, from 0 to 1: ${rows.confidence[row].toFixed(2)}.`),
    outlierRows.has(row) && createNote("Outlier: it is far from every cluster."),
    rows.texts[row] && createHtml("p", {}, rows.texts[row]),
    rows.columns.length > 0 && createHtml("table", { class: "row-values" },
      createHtml("thead", {}, createHtml("tr", {}, header)), createHtml("tbody", {}, rows.columns.map(renderColumn))),
    rows.hidden_columns > 0 && createNote(`Omitted to limit the report's size: ${formatCount(rows.hidden_columns, "more column")}.`),
  ];
}
