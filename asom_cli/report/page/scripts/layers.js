// Colour layers of a map. A layer has `getColour(map, neuron)`, `describeNeuron(map, neuron)` and a `legend`.
// Its optional `badges`, one array per map, replace the cluster numbers.

const VIRIDIS = ["#440154", "#472d7b", "#3b528b", "#2c728e", "#21918c", "#28ae80", "#5ec962", "#addc30", "#fde725"];
const CYCLIC = ["#2f1436", "#5e43a5", "#6276ba", "#95b5c7", "#e2d9e2", "#cca389", "#b25652", "#741e4f", "#2f1436"];
const SHADE_COUNT = 64;
const MAX_LEGEND_ENTRIES = 40;
const hasEmptyNeurons = maps.some(({ hits }) => hits.includes(0));
const createLegendEntry = (colour, text) => createHtml("span", {}, createSwatch(colour), text);
const getLevelColour = (levelIndex) => palette.groups[levelIndex % palette.groups.length];

function truncateLegend(entries) {
  const hiddenCount = entries.length - MAX_LEGEND_ENTRIES;
  return [entries.slice(0, MAX_LEGEND_ENTRIES), hiddenCount > 0 && createHtml("span", {}, `and ${hiddenCount} more`)];
}

function createClusterLayer() {
  const getColour = (map, neuron) => {
    const cluster = clusterBySourceLabel.get(getPartition().cells[map][neuron]);
    if (!cluster) return palette.empty;
    return maps[map].hits[neuron] ? cluster.colour : `color-mix(in srgb, ${cluster.colour} 35%, white)`;
  };
  const legend = [truncateLegend(clusters.map(renderClusterLink)), hasEmptyNeurons && createHtml("span", {}, `Pale: no ${sampleNoun}s`)];
  return { getColour, describeNeuron: () => "", legend };
}

// `values` has one array per map. Values outside [low, high] get the colour of the nearer bound.
function createNumericLayer(name, values, [low, high], format, { stops = VIRIDIS, transform = (position) => position } = {}) {
  const hasValue = (predicate) => values.some((mapValues) => mapValues.some(predicate));
  const shades = range(SHADE_COUNT).map((index) => interpolateColour(stops, index / (SHADE_COUNT - 1)));
  const getColour = (map, neuron) => {
    const position = high > low ? clamp((values[map][neuron] - low) / (high - low), 0, 1) : 0.5;
    return Number.isNaN(values[map][neuron]) ? palette.empty : shades[Math.round((SHADE_COUNT - 1) * transform(position))];
  };
  const tolerance = 1e-6 * Math.max(high - low, Math.abs(high) / 10);
  const lowPrefix = hasValue((value) => value < low - tolerance) ? "≤ " : "";
  const highPrefix = hasValue((value) => value > high + tolerance) ? "≥ " : "";
  const colourBar = createColourBar(stops, lowPrefix + format(low), highPrefix + format(high));
  const describeNeuron = (map, neuron) => (Number.isNaN(values[map][neuron]) ? "" : `${name}: ${format(values[map][neuron])}`);
  return { getColour, describeNeuron, colourBar, legend: [colourBar, hasValue(Number.isNaN) && createLegendEntry(palette.empty, "No values")] };
}

function createVariableLayer(variable) {
  const { index, label, isCircular } = variable;
  const [low, high] = data.variables.colour_range.map((bounds) => bounds[index]);
  const name = isBinary(variable) ? label : `Mean ${label}`;
  const values = maps.map(({ planes }) => planes[index]);
  const format = (value) => formatStatistic(variable, value);
  const computeSpan = (means) => max(means) + max(means.map((mean) => -mean));
  // Beyond half a day, the earliest and latest times approach each other on the clock, so their colours must too.
  if (isCircular && computeSpan(values.flatMap((plane) => [...plane])) > 12) {
    const wrapped = values.map((plane) => plane.map((hours) => unwrapHours(hours, 12)));
    return createNumericLayer(name, wrapped, [0, 24], format, { stops: CYCLIC });
  }
  return createNumericLayer(name, values, [low, high], format);
}

function createCategoricalLayer(column) {
  const levels = levelsByColumn.get(column);
  const findModeIndex = (map, neuron) => {
    const fractions = levels.map(({ index }) => maps[map].planes[index][neuron]);
    return fractions.indexOf(max(fractions));
  };
  const getColour = (map, neuron) => (findModeIndex(map, neuron) < 0 ? palette.empty : getLevelColour(findModeIndex(map, neuron)));
  const describeNeuron = (map, neuron) => {
    const level = levels[findModeIndex(map, neuron)];
    return level ? `${level.label}: ${formatPercent(maps[map].planes[level.index][neuron])}` : "";
  };
  const badges = maps.map((_, map) => createLevelBadges(levels, Map.groupBy(neurons, (neuron) => findModeIndex(map, neuron))));
  const legend = [renderLevelLegend(levels), hasEmptyNeurons && createLegendEntry(palette.empty, "No values"), createHtml("small", {}, "Lines: cluster borders")];
  return { getColour, describeNeuron, badges, legend };
}

const renderLevelLegend = (levels) => truncateLegend(levels.map(({ name }, levelIndex) => createLegendEntry(getLevelColour(levelIndex), name)));

function createLayer(key) {
  if (typeof key === "number") return createVariableLayer(variables[key]);
  if (key === "cluster") return createClusterLayer();
  if (key === "umatrix") {
    const format = (value) => formatToScale(value, data.ranges.umatrix[1]);
    return createNumericLayer("U-matrix distance", maps.map(({ umatrix }) => umatrix), data.ranges.umatrix, format);
  }
  if (key === "hits") {
    const values = maps.map(({ hits }) => hits.map((count) => count || NaN));
    const layer = createNumericLayer("", values, [0, Math.floor(data.ranges.hits[1])], formatInteger, { transform: Math.sqrt });
    return { ...layer, describeNeuron: () => "" };
  }
  return createCategoricalLayer(key.slice("category ".length));
}
