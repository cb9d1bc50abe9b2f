// The displayed clusters: those of one partition, merged and renumbered as `asom refine` does.
// A cluster's `sourceLabels` are the partition's labels before merging. The partition's arrays hold label i at index i + 1.

const NOISE = -1;
const getPartition = () => data.partitions[state.partition];
let clusters = [];
let clusterBySourceLabel = new Map();

subscribe(CLUSTERING_KEYS, () => {
  const { sizes, colours } = getPartition();
  const mergeByLabel = new Map(state.merges.flatMap((labels) => labels.map((label) => [label, labels])));
  const groups = range(sizes.length - 1).map((label) => mergeByLabel.get(label) ?? [label]).filter((labels, label) => labels[0] === label);
  const allClusters = groups.map((labels, number) => createCluster(number, labels, colours[labels[0]]));
  allClusters.push(createCluster(NOISE, [NOISE], palette.noise));
  clusterBySourceLabel = new Map(allClusters.flatMap((cluster) => cluster.sourceLabels.map((label) => [label, cluster])));
  clusters = allClusters.filter(({ size }) => size);
  clusters.filter(({ sourceLabels }) => sourceLabels.length > 1).forEach(resolveColourConflict);
});

function createCluster(number, sourceLabels, colour) {
  const size = sum(sourceLabels.map((label) => getPartition().sizes[label + 1]));
  const means = Float64Array.from(variables, (variable) => computeClusterMoments({ sourceLabels }, variable).mean);
  return { number, sourceLabels, colour, size, means };
}

// A merged cluster has new neighbours, and one of them may have its colour.
function resolveColourConflict(cluster) {
  const pairs = getPartition().adjacentClusters.map((pair) => pair.map((label) => clusterBySourceLabel.get(label)));
  const neighbours = pairs.filter((pair) => pair.includes(cluster)).flat().filter((other) => other !== cluster);
  const usedColours = new Set(neighbours.map(({ colour }) => colour));
  cluster.colour = [cluster.colour, ...palette.groups].find((colour) => !usedColours.has(colour)) ?? `hsl(${cluster.number * 137.5} 45% 45%)`;
}

function computeClusterMoments({ sourceLabels }, variable) {
  const [partition, { index }] = [getPartition(), variable];
  return mergeMoments(variable, sourceLabels.map((label) => (
    { count: partition.count[index][label + 1], mean: partition.mean[index][label + 1], std: partition.std[index][label + 1] })));
}

const isMostlyMissing = (cluster, variable) => computeClusterMoments(cluster, variable).count < cluster.size / 2;
const isSavedCluster = ({ sourceLabels }) => state.partition === 0 && sourceLabels.length === 1;

const getSavedName = (label) => (state.partition === 0 && data.names[label]) || "";
const getCustomName = ({ sourceLabels }) => sourceLabels.map((label) => state.names[label] ?? getSavedName(label)).filter(Boolean).join(" + ");
const getDefaultName = ({ number }) => (number === NOISE ? "Noise" : `Cluster ${number}`);
const getDisplayName = (cluster) => (getCustomName(cluster) ? `${cluster.number} · ${getCustomName(cluster)}` : getDefaultName(cluster));
const renderClusterLabel = (cluster) => [createSwatch(cluster.colour), getDisplayName(cluster)];
const renderClusterLink = (cluster) => createLink(renderClusterLabel(cluster), () => selectItem({ cluster: cluster.sourceLabels[0] }));
const getRowCluster = (row) => clusterBySourceLabel.get(getPartition().rows[row]);
const sortClustersBySize = () => clusters.toSorted((first, second) => second.size - first.size);

// Return [cluster, row count] for each cluster that has rows in `neuron`, by descending count.
function countNeuronClusters(map, neuron) {
  const [entryNeurons, entryLabels, entryCounts] = getPartition().neuron_counts[map];
  const countByCluster = new Map();
  for (let entry = entryNeurons.indexOf(neuron); entryNeurons[entry] === neuron; entry++) {
    const cluster = clusterBySourceLabel.get(entryLabels[entry]);
    countByCluster.set(cluster, (countByCluster.get(cluster) ?? 0) + entryCounts[entry]);
  }
  return [...countByCluster].sort((first, second) => second[1] - first[1]);
}

// Return the listed rows that satisfy `predicate`, by descending confidence.
function filterRows(predicate) {
  const matches = range(rows.ids.length).filter(predicate);
  return hasConfidence() ? matches.sort((first, second) => rows.confidence[second] - rows.confidence[first]) : matches;
}

// Confidence was computed for the saved clusters and does not apply to edited ones.
const hasConfidence = () => rows.confidence !== null && state.partition === 0 && !state.merges.length;
