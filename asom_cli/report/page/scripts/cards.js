// One card per cluster, and the stacked bar of cluster sizes.

const CARD_PAGE_SIZE = 24;
let visibleCardCount = CARD_PAGE_SIZE;

function renderCard(cluster) {
  const { number, sourceLabels, colour, means, markers } = cluster;
  // Stability and typical rows are stored only for the saved clusters.
  const stability = isSavedCluster(cluster) ? data.fit?.cluster_stability?.[sourceLabels[0]] : null;
  const typicalRows = isSavedCluster(cluster) ? rows.typical[sourceLabels[0]] : [];
  const isEditable = data.fit && number !== NOISE;
  return createHtml("article", { class: "card cluster", style: `--item-colour: ${colour}` },
    createHtml("header", {}, createHtml("h3", {}, getDefaultName(cluster)),
      isEditable && createHtml("label", { class: "merge-checkbox" }, createMergeCheckbox(cluster), " merge")),
    isEditable && createNameField(cluster),
    createNote(formatClusterSize(cluster),
      stability != null && ` · stability ${stability.toFixed(2)}`,
      sourceLabels.length > 1 && [` · merged from ${sourceLabels.join(" + ")} `, createLink("Undo", () => undoMerge(cluster))]),
    number === NOISE && createNote(`The method assigned these ${sampleNoun}s to no cluster.`),
    renderLabelFractions(means),
    renderMarkerTable(markers.slice(0, 6), means, cluster),
    typicalRows.length > 0 && [
      createHtml("h4", {}, "Most typical (nearest to the centroid)"),
      createHtml("ul", { class: "members" }, typicalRows.slice(0, rows.texts.length ? 2 : 5).map((row) => createHtml("li", {}, renderRowLink(row)))),
    ],
    createHtml("footer", {}, createLink("List the members", () => selectItem({ cluster: sourceLabels[0] }))));
}

function renderCards() {
  setChildren(getElement("cards"), clusters.slice(0, visibleCardCount).map(renderCard));
  setChildren(getElement("card-pagination"), clusters.length > visibleCardCount && [
    `${visibleCardCount} of ${formatInteger(clusters.length)} are shown. `,
    createButton("Show more", () => {
      visibleCardCount *= 3;
      renderCards();
    }),
  ]);
}

function renderSizeBar() {
  const renderSegment = (cluster) => createHtml("span",
    { style: `flex: ${cluster.size}; background: ${cluster.colour}`, title: `${getDisplayName(cluster)}: ${formatCount(cluster.size)}` },
    cluster.size > 0.025 * data.objects && createHtml("b", {}, cluster.number === NOISE ? "Noise" : String(cluster.number)));
  setChildren(getElement("sizes"), clusters.map(renderSegment));
}

subscribe(CLUSTERING_KEYS, renderCards);
subscribe([...CLUSTERING_KEYS, "names"], renderSizeBar);
