// What the theme leaves undone: wide formulas, the drawers, printing, the bibliography.

/** Let the keyboard reach exactly those boxes that have something to scroll. */
function markScrollingBoxes() {
  for (const formula of document.querySelectorAll("article span.math")) {
    const line = formula.closest("p, li, dd, td, th, div");
    const width = formula.querySelector("mjx-math")?.offsetWidth ?? 0;
    formula.classList.toggle("wide", width > 0 && width > line.clientWidth - 12);
  }
  const boxes = ".math, pre, .pst-scrollable-table-container, .text_html";
  for (const box of document.querySelectorAll(`article :is(${boxes})`)) {
    if (box.scrollWidth > box.clientWidth) box.tabIndex = 0;
    else box.removeAttribute("tabindex");
  }
}

/** A browser may break the line after a formula, and strand the comma that follows it. */
function bindPunctuation() {
  for (const formula of document.querySelectorAll("article span.math")) {
    const text = formula.nextSibling;
    const marks = text instanceof Text && text.data.match(/^[.,;:?)]+/)?.[0];
    if (!marks) continue;
    text.splitText(marks.length);
    formula.append(text);
  }
}

/** Resolves when the text has stopped moving. */
const laidOut = new Promise((resolve) => addEventListener("load", resolve)).then(async () => {
  // Docutils gives the entries a role that screen readers do not count as part of their list.
  for (const entry of document.querySelectorAll(".citation-list > *")) entry.role = "listitem";
  // MyST-NB gives every fold one spoken name, which hides the label that it shows.
  for (const label of document.querySelectorAll("details.hide > summary")) label.ariaLabel = null;
  await window.MathJax?.startup?.promise;
  bindPunctuation();
  await document.fonts.ready;
  markScrollingBoxes();
  // The page changes size when the window does, and when anything is unfolded.
  const observer = new ResizeObserver(() => requestAnimationFrame(markScrollingBoxes));
  observer.observe(document.querySelector("main"));
});

// Sphinx would mark the words of a search, but the theme makes it take each page for its search page.
addEventListener("DOMContentLoaded", () => SphinxHighlight.highlightSearchWords());

addEventListener("click", ({ target }) => target.closest("a[href]")?.closest("dialog")?.close());

addEventListener("beforeprint", () => {
  const { dataset } = document.documentElement;
  const theme = dataset.theme;
  dataset.theme = "light";
  addEventListener("afterprint", () => (dataset.theme = theme), { once: true });
});
