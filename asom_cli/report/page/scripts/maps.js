// Map rendering. All cells of one colour form one SVG path, which keeps large maps and many small ones fast.

const MAX_BADGES = 100;
const MAX_BADGE_LENGTH = 16;
const MAP_MARGIN = 0.7;
const roundCoordinate = (value) => Math.round(value * 1000) / 1000;
const formatPoint = (x, y) => `${roundCoordinate(x)} ${roundCoordinate(y)}`;
const cellPaths = data.positions.map(([x, y]) => `M${data.corners.map(([dx, dy]) => formatPoint(x + dx, y + dy)).join("L")}Z`);
const borderPaths = data.borderSegments.map(([x1, y1, x2, y2]) => `M${formatPoint(x1, y1)}L${formatPoint(x2, y2)}`);
const [mapWidth, mapHeight] = [0, 1].map((axis) => max(data.positions.map((position) => position[axis])) + 2 * MAP_MARGIN);
const joinCellPaths = (neuronIndices) => neuronIndices.map((neuron) => cellPaths[neuron]).join("");

function createMapElement(attributes) {
  const groups = ["cells", "borders", "highlight", "badges"].map((name) => createSvg("g", { class: name }));
  return createSvg("svg", { viewBox: `${-MAP_MARGIN} ${-MAP_MARGIN} ${mapWidth} ${mapHeight}`, ...attributes }, groups);
}

function renderCells(mapElement, map, layer) {
  const neuronsByColour = Map.groupBy(neurons, (neuron) => layer.getColour(map, neuron));
  setChildren(mapElement.querySelector(".cells"),
    [...neuronsByColour].map(([colour, neuronIndices]) => createSvg("path", { d: joinCellPaths(neuronIndices), style: `fill: ${colour}` })));
  const neuronClusters = getPartition().cells[map].map((label) => clusterBySourceLabel.get(label));
  const clusterBorders = borderPaths.filter((_, index) => {
    const [first, second] = data.adjacentNeurons[index];
    return neuronClusters[first] && neuronClusters[second] && neuronClusters[first] !== neuronClusters[second];
  });
  setChildren(mapElement.querySelector(".borders"), createSvg("path", { d: clusterBorders.join("") }));
}

function createBadge([x, y], text) {
  const radius = Math.max(0.3, Math.max(mapWidth, mapHeight) / (maps.length > 1 ? 34 : 46));
  const fontSize = 1.25 * radius;
  const halfWidth = Math.max(radius, 0.3 * fontSize * (text.length + 0.6));
  // A wide badge near the map's edge is shifted inwards, and still covers its neuron.
  const shift = clamp(x, halfWidth - MAP_MARGIN, mapWidth - MAP_MARGIN - halfWidth) - x;
  // Use a transform, because browsers round very small font sizes.
  return createSvg("g", { transform: `translate(${x} ${y})` },
    createSvg("rect", { x: shift - halfWidth, y: -radius, width: 2 * halfWidth, height: 2 * radius, rx: radius }),
    createSvg("text", { dy: "0.35em", transform: `translate(${shift}) scale(${fontSize / 16})` }, text));
}

// A merged cluster gets one badge per source cluster, because those need not be adjacent.
function createClusterBadges(map) {
  const entries = Object.entries(getPartition().labelPositions[map]).slice(0, MAX_BADGES);
  return entries.map(([label, position]) => createBadge(position, String(clusterBySourceLabel.get(Number(label)).number)));
}

// Label each of `levels` at the one of its neurons that is nearest to their median position.
function createLevelBadges(levels, neuronsByLevelIndex) {
  return levels.slice(0, MAX_BADGES).flatMap(({ name }, levelIndex) => {
    const positions = neuronsByLevelIndex.get(levelIndex)?.map((neuron) => data.positions[neuron]);
    if (!positions) return [];
    const [medianX, medianY] = [0, 1].map((axis) => Float64Array.from(positions, (position) => position[axis]).sort()[positions.length >> 1]);
    const closeness = positions.map(([x, y]) => -Math.hypot(x - medianX, y - medianY));
    // Truncate the middle, because long names often differ only in their suffix.
    const characters = [...name];
    if (characters.length > MAX_BADGE_LENGTH) characters.splice(MAX_BADGE_LENGTH / 2, characters.length - MAX_BADGE_LENGTH + 1, "…");
    return createBadge(positions[closeness.indexOf(max(closeness))], characters.join(""));
  });
}

// Return the neuron under the pointer, or null.
function findNeuronAt(mapElement, { clientX, clientY }) {
  const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(mapElement.getScreenCTM().inverse());
  let [nearest, minSquaredDistance] = [null, Math.hypot(...data.corners[0]) ** 2];
  data.positions.forEach((position, neuron) => {
    const squaredDistance = (position[0] - x) ** 2 + (position[1] - y) ** 2;
    if (squaredDistance <= minSquaredDistance) [nearest, minSquaredDistance] = [neuron, squaredDistance];
  });
  return nearest;
}

// Count the listed rows whose BMU on `sourceMap` is `neuron`, by their BMU on `targetMap`.
function countRowsByBmu(sourceMap, neuron, targetMap) {
  const counts = new Map();
  rows.neurons[sourceMap].forEach((sourceBmu, row) => {
    const targetBmu = rows.neurons[targetMap][row];
    if (sourceBmu === neuron) counts.set(targetBmu, (counts.get(targetBmu) ?? 0) + 1);
  });
  return counts;
}

// Return how `item` (a neuron, cluster or row) appears on `map`: as a cursor, or as the neurons that have its rows.
function computeHighlight(item, map) {
  if (!item) return {};
  if ("row" in item) return { cursor: rows.neurons[map][item.row] };
  if (item.map === map) return { cursor: item.neuron };
  if ("neuron" in item) {
    const counts = countRowsByBmu(item.map, item.neuron, map);
    return counts.size ? { highlighted: new Set(counts.keys()), counts } : {};
  }
  const [entryNeurons, entryLabels] = getPartition().neuron_counts[map];
  const cluster = clusterBySourceLabel.get(item.cluster);
  return { highlighted: new Set(entryNeurons.filter((_, entry) => clusterBySourceLabel.get(entryLabels[entry]) === cluster)) };
}

function renderHighlight(mapElement, { cursor, highlighted }) {
  setChildren(mapElement.querySelector(".highlight"),
    highlighted && createSvg("path", { class: "dimmed", d: joinCellPaths(neurons.filter((neuron) => !highlighted.has(neuron))) }),
    cursor !== undefined && ["cursor-outline", "cursor"].map((name) => createSvg("path", { class: name, d: cellPaths[cursor] })));
}
