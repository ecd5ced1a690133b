// Gives each table the roomiest layout in which it fits, so that none has to be scrolled sideways.
// tables.css has the layouts. The last fits any screen, and a table has it until this script has run.
const LAYOUTS = ["roomy", "tight", "blocks"];
const fittedWidths = new WeakMap();

function fitTable(table) {
  const room = table.parentElement.clientWidth;
  const isFolded = room === 0;
  if (isFolded || fittedWidths.get(table) === room) return;
  fittedWidths.set(table, room);
  for (const layout of LAYOUTS) {
    table.className = layout;
    if (table.offsetWidth <= room) return;
  }
}

function fitTables() {
  document.querySelectorAll("table").forEach(fitTable);
}

addEventListener("resize", fitTables);
addEventListener("toggle", fitTables, { capture: true }); // a section's event does not bubble
matchMedia("print").addEventListener("change", fitTables);
fitTables();
