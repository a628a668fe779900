// Pointing at a line lights up all that comes from the same line of source, and brings that into view.

/** @type {string | undefined} */
let lit;

/** @param {Event} event */
function light(event) {
  const line = event.target instanceof Element ? event.target.closest("[data-line]") : null;
  if (!(line instanceof HTMLElement) || line.dataset.line === lit) return;
  lit = line.dataset.line;
  for (const old of document.querySelectorAll(".lit")) old.classList.remove("lit");
  for (const pane of document.querySelectorAll("pre")) {
    const lines = pane.querySelectorAll(`[data-line="${lit}"]`);
    for (const each of lines) each.classList.add("lit");
    if (!pane.contains(line) && lines[0] instanceof HTMLElement) {
      const top = lines[0].offsetTop - pane.scrollTop;
      if (top < 0 || top > pane.clientHeight - 40) pane.scrollTop = lines[0].offsetTop - pane.clientHeight / 3;
    }
  }
}

document.addEventListener("pointerover", light);
