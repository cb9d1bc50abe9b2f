// Unsaved edits (partition, merges, names), and the `asom refine` command that saves them.

const countClusters = ({ sizes }) => sizes.length - 1;

function createMergeCheckbox(cluster) {
  const [label] = cluster.sourceLabels;
  const onchange = ({ target }) => updateState({
    checkedLabels: target.checked ? [...state.checkedLabels, label] : state.checkedLabels.filter((other) => other !== label),
  });
  const checked = state.checkedLabels.includes(label);
  return createHtml("input", { type: "checkbox", "data-label": label, checked, "aria-label": `Merge ${getDefaultName(cluster)}`, onchange });
}

function createNameField(cluster) {
  const oninput = ({ target }) => {
    const name = target.value.replace(/[\s\p{Cc}]+/gu, " ").trim();
    updateState({ names: { ...state.names, ...Object.fromEntries(cluster.sourceLabels.map((label, index) => [label, index ? "" : name])) } });
  };
  return createHtml("input", {
    class: "name",
    value: getCustomName(cluster),
    placeholder: "Enter a name",
    "aria-label": `Name of ${getDefaultName(cluster)}`,
    maxlength: 200,
    autocomplete: "off",
    oninput,
  });
}

function mergeCheckedClusters() {
  const labels = state.checkedLabels.flatMap((label) => clusterBySourceLabel.get(label).sourceLabels).sort((first, second) => first - second);
  updateState({ merges: [...state.merges.filter(([first]) => !labels.includes(first)), labels], checkedLabels: [] });
}

function undoMerge({ sourceLabels }) {
  updateState({ merges: state.merges.filter(([first]) => first !== sourceLabels[0]), checkedLabels: [] });
}

// The edits of each partition are kept while another one is displayed.
const editsByPartition = new Map();
function selectPartition(index) {
  editsByPartition.set(state.partition, { merges: state.merges, names: state.names });
  updateState({ ...NO_EDITS, ...editsByPartition.get(index), partition: index, checkedLabels: [], selection: getNonClusterSelection() });
}

const getNonClusterSelection = () => (state.selection && "cluster" in state.selection ? null : state.selection);

// For a POSIX shell, in which no character is special between single quotes.
const quoteArgument = (text) => (/^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

// Return the directory of this file, even after a move. In a notebook or over HTTP it is unknown.
function getOutputDirectory() {
  if (location.protocol !== "file:") return "DIR";
  try {
    return decodeURIComponent(location.pathname).replace(/\/[^/]*$/, "").replace(/^\/(?=[A-Za-z]:)/, "") || "/";
  } catch {
    return "DIR";
  }
}

function buildEditOptions() {
  const savedNames = Object.values(data.names).filter(Boolean);
  // A bare number could also match a saved name; `#1` always means cluster number 1.
  const prefix = savedNames.some((name) => /^\d/.test(name)) ? "#" : "";
  const options = state.partition ? [["--clusters", String(countClusters(getPartition()))]] : [];
  for (const labels of state.merges) options.push(["--merge", labels.map((label) => prefix + label).join(",")]);
  for (const cluster of clusters.filter(({ number }) => number !== NOISE)) {
    const [name, [label]] = [getCustomName(cluster), cluster.sourceLabels];
    // New clusters inherit saved names in `refine`, so their names are always explicit, even when empty.
    const needsOption = isSavedCluster(cluster) ? name !== getSavedName(label) : name || savedNames.length > 0;
    if (needsOption) options.push(["--name", `${prefix}${label}=${name}`]);
  }
  return options.flat();
}

function formatRefineCommand(editOptions) {
  // The cluster numbers are valid only for this revision, so `refine` must reject the command once the result has changed.
  const revisionOptions = data.fit.revision == null ? [] : ["--if-revision", String(data.fit.revision)];
  return ["asom", "refine", getOutputDirectory(), ...revisionOptions, ...editOptions].map(quoteArgument).join(" ");
}

function renderEditBar() {
  const editOptions = buildEditOptions();
  const names = clusters.map(getCustomName).filter(Boolean);
  const duplicateName = names.find((name, index) => names.indexOf(name) < index);
  const checkedCount = state.checkedLabels.length;
  getElement("edit-bar").hidden = !editOptions.length && !checkedCount;
  getElement("unsaved").hidden = !editOptions.length;
  getElement("merge").hidden = !checkedCount;
  getElement("merge").disabled = checkedCount < 2;
  getElement("merge").textContent = checkedCount < 2 ? "Select another to merge" : `Merge ${checkedCount} clusters`;
  getElement("copy").disabled = duplicateName !== undefined;
  getElement("copy").textContent = "Copy";
  getElement("command").textContent = duplicateName === undefined
    ? formatRefineCommand(editOptions)
    : `Cluster names must be unique, but “${duplicateName}” occurs twice. Rename or merge the clusters.`;
  for (const checkbox of document.querySelectorAll("[data-label]")) checkbox.checked = state.checkedLabels.includes(Number(checkbox.dataset.label));
}

function renderPartitionOptions() {
  const order = range(data.partitions.length).sort((first, second) => countClusters(data.partitions[first]) - countClusters(data.partitions[second]));
  const renderOption = (index) => {
    const partition = data.partitions[index];
    const details = [index === 0 && "saved", partition.stability != null && `stability ${partition.stability.toFixed(2)}`].filter(Boolean).join(" · ");
    const radio = createHtml("input", { type: "radio", name: "partition", value: index, onchange: () => selectPartition(index) });
    return createHtml("label", {}, radio, createHtml("b", {}, formatCount(countClusters(partition), "cluster")), createHtml("small", {}, details));
  };
  setChildren(getElement("partitions"), order.map(renderOption));
}

async function copyCommand() {
  getSelection().selectAllChildren(getElement("command"));
  try {
    await navigator.clipboard.writeText(getElement("command").textContent);
    getElement("copy").textContent = "Copied";
  } catch {
    getElement("copy").textContent = "Selected: press Ctrl+C";
  }
}

if (data.fit) {
  if (data.partitions.length > 1) {
    renderPartitionOptions();
    subscribe(["partition"], () => (getElement("partitions").querySelector(`[value="${state.partition}"]`).checked = true));
  }
  subscribe([...CLUSTERING_KEYS, "names", "checkedLabels"], renderEditBar);
  getElement("merge").addEventListener("click", mergeCheckedClusters);
  getElement("copy").addEventListener("click", copyCommand);
  getElement("reset").addEventListener("click", () => {
    editsByPartition.clear();
    updateState({ ...NO_EDITS, checkedLabels: [], selection: getNonClusterSelection() });
  });
}
