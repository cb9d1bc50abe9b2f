// Component planes: one small copy of the clustered map per feature.

const renderPlaneCursor = (mapElement, { cursor }) => renderHighlight(mapElement, { cursor });

function renderComponentPlane(variable) {
  const mapElement = createMapElement({ class: "plane", "aria-hidden": "true" });
  const layer = createVariableLayer(variable);
  renderCells(mapElement, clusteredMap, layer);
  renderPlaneCursor(mapElement, computeHighlight(state.selection, clusteredMap));
  const button = createButton([createHtml("b", {}, variable.label), mapElement], () => showComponentPlane(variable), { class: "unstyled" });
  return createHtml("figure", {}, button, layer.colourBar);
}

initializeFeatureSection("planes", {
  pageSize: 12,
  stateKeys: [],
  getItems: () => rankedVariables,
  renderItems: (items) => items.map(renderComponentPlane),
});
subscribe(["selection"], () => {
  const highlight = computeHighlight(state.selection, clusteredMap);
  for (const mapElement of document.querySelectorAll(".plane")) renderPlaneCursor(mapElement, highlight);
});
