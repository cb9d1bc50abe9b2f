// The initial render, the navigation links and the initial scroll position.

for (const { render } of subscribers) render();

// In a notebook's iframe, a fragment link would load the notebook's own URL.
for (const anchor of document.querySelectorAll("nav a")) {
  const target = getElement(anchor.getAttribute("href").slice(1));
  anchor.hidden = !target || target.hidden;
  if (location.protocol === "about:") {
    anchor.addEventListener("click", (event) => {
      event.preventDefault();
      target.scrollIntoView();
    });
  }
}

// The browser chose its scroll position before the sections had content, so that position is wrong.
updateOverflows();
if ("scrollY" in savedEntry) scrollTo(0, savedEntry.scrollY);
else if (location.hash.length > 1) getElement(location.hash.slice(1))?.scrollIntoView();
addEventListener("scrollend", persistState);

document.body.classList.add("ready");
