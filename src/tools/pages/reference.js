// Shows only the entries whose name, comment or type has every word that is searched for.

/** @param {string} query */
function search(query) {
  const words = query.toLowerCase().split(/\s+/);
  const links = document.querySelectorAll("nav a");
  document.querySelectorAll("section").forEach((section, index) => {
    const title = section.querySelector("h2")?.textContent ?? "";
    /** @param {string} text */
    const matches = (text) => words.every((word) => `${title} ${text}`.toLowerCase().includes(word));
    let isShown = matches("");
    for (const entry of section.querySelectorAll("div")) {
      const comment = entry.textContent?.slice(entry.firstChild?.textContent?.length);
      entry.hidden = !matches(`${entry.dataset.name} ${comment}`);
      isShown ||= !entry.hidden;
    }
    section.hidden = !isShown;
    links[index].toggleAttribute("hidden", !isShown);
  });
}

const input = document.querySelector("input");
input?.addEventListener("input", () => search(input.value));
