// The UI state. Every view is rendered from it, so controls and maps stay consistent.

const savedEntry = history.state?.fingerprint === data.fingerprint ? history.state : {};
const NO_EDITS = { partition: 0, merges: [], names: {} };
const state = {
  // `merges`, `names` and `checkedLabels` hold labels of the partition before merging, as `asom refine` expects.
  ...NO_EDITS,
  checkedLabels: [],
  layer: "cluster",
  // null, { map, neuron }, { cluster } or { row }
  selection: null,
  ...savedEntry.uiState,
};
const CLUSTERING_KEYS = ["partition", "merges"];
const subscribers = [];

// Call `render` on load, and whenever one of the state's `keys` changes.
const subscribe = (keys, render) => subscribers.push({ keys, render });

function updateState(changes) {
  Object.assign(state, changes);
  for (const { keys, render } of subscribers) if (keys.some((key) => key in changes)) render();
  persistState();
}

// Store the state and the scroll position in the session history, so that they survive Back and Reload.
function persistState() {
  try {
    history.replaceState({ fingerprint: data.fingerprint, uiState: state, scrollY }, "");
  } catch {
    // A notebook's sandboxed iframe has no session history.
  }
}
addEventListener("hashchange", persistState);
