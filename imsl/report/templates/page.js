// Unfolds what the URL points to. An explorer is unpacked when it is first opened.
const explorers = new Map();
let departure = null; // the link that was followed last, and the URL's hash before that

function place() {
  const [, id, query] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const target = [...document.querySelectorAll("[id]")].find((element) => encodeURI(element.id) === id);
  return { target, parameters: Object.fromEntries(new URLSearchParams(query)) };
}

async function showExplorer(root) {
  if (!explorers.has(root)) explorers.set(root, startExplorer(root));
  const show = await explorers.get(root);
  const { target, parameters } = place();
  show(target === root ? parameters : {});
}

async function follow() {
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
  if (link) departure = { link, hash: location.hash };
  if (link?.href === location.href) follow(); // which changes no hash
});
addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((section) => (section.open = true)));
follow();
