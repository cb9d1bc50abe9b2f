// A table that overflows horizontally gets a scroll hint, and is scaled down for printing.
// Collapsed content is expanded for printing.

const PRINT_WIDTH_PIXELS = 690;

function updateOverflow(container) {
  container.style.setProperty("--print-zoom", Math.min(1, PRINT_WIDTH_PIXELS / (container.querySelector("table")?.offsetWidth || 1)));
  container.parentNode.classList.toggle("overflows-right", container.scrollLeft + container.clientWidth < container.scrollWidth - 1);
  container.parentNode.classList.toggle("overflows", container.clientWidth < container.scrollWidth - 1);
}
const updateOverflows = () => document.querySelectorAll(".scroll").forEach(updateOverflow);
const resizeObserver = new ResizeObserver((entries) => entries.forEach(({ target }) => updateOverflow(target)));
for (const container of document.querySelectorAll(".scroll")) {
  resizeObserver.observe(container);
  new MutationObserver(() => updateOverflow(container)).observe(container, { childList: true });
  container.addEventListener("scroll", () => updateOverflow(container));
}
updateOverflows();

addEventListener("beforeprint", () => {
  const collapsed = document.querySelectorAll("details:not([open])");
  for (const details of collapsed) details.open = true;
  updateOverflows();
  addEventListener("afterprint", () => collapsed.forEach((details) => (details.open = false)), { once: true });
});
