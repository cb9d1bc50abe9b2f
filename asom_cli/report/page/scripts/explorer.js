// The large maps, the layer menu and the row search. Hovering previews a neuron, and a click selects it.

const MAX_MENU_FEATURES = 300;
const PANEL_GAP_PIXELS = 8;
const ARROW_KEY_OFFSETS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const [layerMenu, layerSearch, rowSearch] = ["layer", "layer-search", "row-search"].map(getElement);
let activeLayer;
let hoveredItem = null;

const getMapTitle = (map) => `${maps[map].name[0].toUpperCase()}${maps[map].name.slice(1)} map`;
const mapElements = maps.map((_, map) => {
  const mapElement = createMapElement({
    class: "map",
    tabindex: 0,
    role: "application",
    "aria-label": `${getMapTitle(map)}. Arrow keys move between neurons, and Escape clears the selection.`,
    onpointermove: (event) => event.pointerType !== "touch" && hoverNeuron(map, findNeuronAt(mapElement, event)),
    onpointerleave: () => hoverNeuron(map, null),
    onclick: (event) => toggleNeuron(map, findNeuronAt(mapElement, event)),
    onkeydown: (event) => handleMapKey(map, event),
  });
  return mapElement;
});
setChildren(getElement("maps"), mapElements.map((mapElement, map) =>
  createHtml("figure", {}, maps.length > 1 && createHtml("figcaption", {}, getMapTitle(map)), mapElement)));

function hoverNeuron(map, neuron) {
  if (hoveredItem?.map === map && hoveredItem.neuron === neuron) return;
  hoveredItem = neuron === null ? null : { map, neuron };
  const fields = hoveredItem && [`Neuron ${neuron}`, formatCount(maps[map].hits[neuron]), activeLayer.describeNeuron(map, neuron)];
  setChildren(getElement("readout"), fields?.filter(Boolean).join(" · "));
  if (!state.selection) renderActiveItem();
}

function toggleNeuron(map, neuron) {
  const isSelected = state.selection?.map === map && state.selection.neuron === neuron;
  updateState({ selection: neuron === null || isSelected ? null : { map, neuron } });
  scrollMapAbovePanel();
}

function handleMapKey(map, event) {
  if (event.key === "Escape") updateState({ selection: null });
  if (!(event.key in ARROW_KEY_OFFSETS)) return;
  event.preventDefault();
  const { rows: height, cols: width } = data.lattice;
  const { cursor } = computeHighlight(state.selection, map);
  const [rowOffset, columnOffset] = ARROW_KEY_OFFSETS[event.key];
  const target = clamp(Math.floor(cursor / width) + rowOffset, 0, height - 1) * width + clamp((cursor % width) + columnOffset, 0, width - 1);
  updateState({ selection: { map, neuron: cursor === undefined ? 0 : target } });
  scrollMapAbovePanel();
}

// On a narrow screen, the panel is stuck to the bottom of the viewport, where it could cover the selected neuron.
function scrollMapAbovePanel() {
  if (getComputedStyle(panel).position !== "sticky") return;
  scrollBy(0, Math.max(0, getElement("maps").getBoundingClientRect().bottom + panel.offsetHeight + PANEL_GAP_PIXELS - innerHeight));
}

function scrollToMap() {
  getElement("explorer").scrollIntoView({ block: "nearest" });
  scrollMapAbovePanel();
}

function selectItem(item) {
  updateState({ selection: item });
  scrollToMap();
}

function showComponentPlane({ index }) {
  updateState({ layer: index });
  scrollToMap();
}

function renderActiveItem() {
  const item = state.selection ?? hoveredItem;
  mapElements.forEach((mapElement, map) => {
    const highlight = computeHighlight(item, map);
    const countBadges = highlight.counts && [...highlight.counts].map(([neuron, count]) => createBadge(data.positions[neuron], String(count)));
    renderHighlight(mapElement, highlight);
    mapElement.classList.toggle("with-counts", Boolean(countBadges));
    setChildren(mapElement.querySelector(".badges"), countBadges ?? activeLayer.badges?.[map] ?? createClusterBadges(map));
  });
  renderPanel(item);
}

function renderLayerMenu() {
  const createOption = (key, text) => createHtml("option", { value: JSON.stringify(key) }, text);
  const matches = filterByLabel(variables.length > MAX_MENU_FEATURES ? rankedVariables : variables, layerSearch.value);
  const listedVariables = new Set([...matches.slice(0, MAX_MENU_FEATURES), variables[state.layer]].filter(Boolean));
  const hiddenCount = matches.length - MAX_MENU_FEATURES;
  setChildren(layerMenu,
    createOption("cluster", "Cluster"),
    createOption("umatrix", "U-matrix (distance to neighbours)"),
    createOption("hits", `Number of ${sampleNoun}s`),
    [...levelsByColumn.keys()].map((column) => createOption(`category ${column}`, `Most frequent ${column}`)),
    createHtml("optgroup", { label: "Component planes" },
      [...listedVariables].map(({ index, label }) => createOption(index, label)),
      hiddenCount > 0 && createHtml("option", { disabled: true }, `${formatInteger(hiddenCount)} more: search by name`)));
  layerMenu.value = JSON.stringify(state.layer);
}

subscribe([...CLUSTERING_KEYS, "layer"], renderLayerMenu);
subscribe([...CLUSTERING_KEYS, "layer", "names"], () => {
  activeLayer = createLayer(state.layer);
  mapElements.forEach((mapElement, map) => renderCells(mapElement, map, activeLayer));
  setChildren(getElement("legend"), activeLayer.legend);
});
subscribe([...CLUSTERING_KEYS, "layer", "names", "selection"], renderActiveItem);

layerMenu.addEventListener("change", () => updateState({ layer: JSON.parse(layerMenu.value) }));
layerSearch.hidden = variables.length <= 3 * MAX_FEATURES_WITHOUT_SEARCH;
layerSearch.addEventListener("input", () => {
  const [bestMatch] = layerSearch.value.trim() ? filterByLabel(rankedVariables, layerSearch.value) : [];
  updateState({ layer: bestMatch?.index ?? "cluster" });
});

let searchIndex;
// Return the rows whose id equals the query, then those whose id or text contains it.
function searchRows() {
  const query = rowSearch.value.trim().toLowerCase();
  if (!query) return [];
  searchIndex ??= rows.ids.map((id, row) => `${id}\n${rows.texts[row] ?? ""}`.toLowerCase());
  const matches = range(searchIndex.length).filter((row) => searchIndex[row].includes(query));
  const isExact = (row) => searchIndex[row].startsWith(`${query}\n`);
  return [...matches.filter(isExact), ...matches.filter((row) => !isExact(row))];
}

rowSearch.addEventListener("input", () => updateState({ selection: null }));
rowSearch.addEventListener("keydown", ({ key }) => {
  const [row] = key === "Enter" ? searchRows() : [];
  if (row !== undefined) selectItem({ row });
});
