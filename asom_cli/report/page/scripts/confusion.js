// A study's confusion matrices are all in the document; the menu selects the visible one.

const confusionMenu = getElement("confusion-method");
if (confusionMenu) {
  const initialIndex = confusionMenu.selectedIndex;
  confusionMenu.addEventListener("change", () => updateState({ confusionIndex: confusionMenu.selectedIndex }));
  subscribe(["confusionIndex"], () => {
    confusionMenu.selectedIndex = state.confusionIndex ?? initialIndex;
    document.querySelectorAll("#confusion figure").forEach((figure, index) => (figure.hidden = index !== confusionMenu.selectedIndex));
  });
}
