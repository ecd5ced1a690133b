// Unfolds what the URL points to. An explorer is unpacked when it is first opened.
const explorers = new Map();
let filters = {}; // by an explorer's id, the part of a URL after "?" that it shows
let departure = null; // the link that was followed last, and the URL's hash before that

function place() {
  const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const target = [...document.querySelectorAll("[id]")].find((element) => encodeURI(element.id) === id);
  return { target, query };
}

// A URL holds the filters of the explorer that it points to. A link to any other place leaves them as they are.
// That step of the history then remembers them, so that the Back button still undoes a later change.
function updateFilters() {
  const { target, query } = place();
  if (target?.matches(".explorer")) {
    filters[target.id] = query;
  } else {
    filters = { ...(history.state ?? filters) };
    history.replaceState(filters, "");
  }
  for (const link of document.querySelectorAll("a[data-explorer]")) {
    const id = link.dataset.explorer;
    link.setAttribute("href", filters[id] ? `#${id}?${filters[id]}` : `#${id}`);
  }
}

async function showExplorer(root) {
  if (!explorers.has(root)) explorers.set(root, startExplorer(root));
  const show = await explorers.get(root);
  show(Object.fromEntries(new URLSearchParams(filters[root.id])));
}

async function follow() {
  updateFilters();
  const { target } = place();
  const section = target?.closest("details");
  for (let part = section; part; part = part.parentElement.closest("details")) part.open = true;
  fitTables(); // now, since it can move the place that is scrolled to
  const shown = [...document.querySelectorAll(".explorer")].filter((root) => root === target || root.open || explorers.has(root));
  await Promise.all(shown.map(showExplorer));
  if (departure?.hash === location.hash && departure.link.hash !== location.hash) {
    departure.link.focus(); // Back returns the keyboard to where it was
    departure = null;
  } else if (section && !section.contains(document.activeElement)) {
    if (target === section) section.querySelector("summary").focus({ preventScroll: true });
    target.scrollIntoView();
  }
}

for (const root of document.querySelectorAll(".explorer")) {
  root.addEventListener("toggle", () => explorers.has(root) || showExplorer(root));
}
addEventListener("hashchange", follow);
addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.defaultPrevented) return;
  departure = { link, hash: location.hash };
  if (link.href === location.href) follow(); // which changes no hash
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((section) => (section.open = true)));
follow();
