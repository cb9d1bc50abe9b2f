// DOM helpers. User text only becomes a text node or an attribute value, never markup.

const getElement = (id) => document.getElementById(id);

function initializeElement(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value === true ? "" : value);
  }
  return setChildren(node, children);
}

// Replace the children of `node`. Nested arrays are flattened, and falsy children are skipped.
function setChildren(node, ...children) {
  node.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) node.append(child);
  return node;
}

const createHtml = (tag, attributes = {}, ...children) => initializeElement(document.createElement(tag), attributes, children);
const createSvg = (tag, attributes = {}, ...children) =>
  initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const createNote = (...children) => createHtml("p", { class: "note" }, children);
const createButton = (text, onclick, attributes = {}) => createHtml("button", { type: "button", onclick, ...attributes }, text);
const createLink = (text, onclick) => createButton(text, onclick, { class: "link" });

// An SVG element, because browsers omit CSS backgrounds when printing.
const createSwatch = (colour) => createSvg("svg", { class: "swatch", viewBox: "0 0 1 1", "aria-hidden": "true" },
  createSvg("rect", { width: 1, height: 1, rx: 0.2, fill: colour }));

// Return a list of the first `pageSize` of `items`, and a button that appends more.
function createPagedList(items, pageSize, renderItem) {
  const list = createHtml("ul", { class: "members" });
  const moreButton = createLink("", appendPage);
  function appendPage() {
    const visibleCount = list.children.length;
    const page = items.slice(visibleCount, visibleCount + Math.max(pageSize, visibleCount));
    list.append(...page.map((item) => createHtml("li", {}, renderItem(item))));
    moreButton.textContent = `Show more (${formatInteger(items.length - list.children.length)} remaining)`;
    moreButton.hidden = list.children.length === items.length;
  }
  appendPage();
  return [list, moreButton];
}

const range = (length) => Array.from({ length }, (_, index) => index);
const sum = (values) => values.reduce((total, value) => total + value, 0);
const max = (values) => values.reduce((maximum, value) => (value > maximum ? value : maximum), -Infinity);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Return the colour at `position` (0 to 1) of a gradient through the "#rrggbb" colours in `stops`.
function interpolateColour(stops, position) {
  const fractionalIndex = clamp(position, 0, 1) * (stops.length - 1);
  const index = Math.min(Math.floor(fractionalIndex), stops.length - 2);
  const parseChannel = (stop, offset) => parseInt(stops[stop].slice(offset, offset + 2), 16);
  const mixChannel = (offset) =>
    Math.round(parseChannel(index, offset) * (index + 1 - fractionalIndex) + parseChannel(index + 1, offset) * (fractionalIndex - index));
  return `rgb(${[1, 3, 5].map(mixChannel)})`;
}

function createColourBar(stops, lowLabel, highLabel) {
  const colourSteps = range(32).map((index) => createSvg("rect", { x: index, width: 1.2, height: 1, fill: interpolateColour(stops, index / 31) }));
  const bar = createSvg("svg", { viewBox: "0 0 32 1", preserveAspectRatio: "none", "aria-hidden": "true" }, colourSteps);
  return createHtml("span", { class: "colour-bar" }, createHtml("span", {}, lowLabel), bar, createHtml("span", {}, highLabel));
}
