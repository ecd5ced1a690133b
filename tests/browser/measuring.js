// Finds the cells and the links that a reader cannot see whole. It goes by where things are drawn, and not by styles.
const SLACK = 2; // in pixels, for rounding

function linesOf(node, start = 0, end = node.length) {
  const range = document.createRange();
  range.setStart(node, start);
  range.setEnd(node, end);
  return [...range.getClientRects()].filter((line) => line.width > 2 * SLACK);
}

function textNodesIn(element) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = [];
  while (walker.nextNode()) nodes.push(walker.currentNode);
  return nodes.filter((node) => node.data.trim());
}

// Whether both ends of each line of its text are on the screen, with nothing over them and no box that cuts them off.
function isSeenWhole(element) {
  const lines = textNodesIn(element).flatMap((node) => linesOf(node));
  const isOnTop = (x, y) => element.contains(document.elementFromPoint(x, y));
  const areEndsSeen = (line) => [line.left + SLACK, line.right - SLACK].every((x) => isOnTop(x, line.y + line.height / 2));
  return lines.length > 0 && lines.every(areEndsSeen);
}

function hasBrokenFigure(cell) {
  return textNodesIn(cell).some((node) => {
    const figures = [...node.data.matchAll(/(?<![\w.-])[-+]?\d+\.\d+/g)];
    return figures.some((figure) => linesOf(node, figure.index, figure.index + figure[0].length).length > 1);
  });
}

// A cell's title is either seen above it in the table's head, or is drawn in the cell.
function hasTitle(cell, seenTitles) {
  const title = cell.closest("table").tHead.lastElementChild.cells[cell.cellIndex];
  const isUnderTitle = Math.abs(title.getBoundingClientRect().x - cell.getBoundingClientRect().x) <= SLACK;
  const drawn = getComputedStyle(cell, "::before").content;
  return (seenTitles.has(title) && isUnderTitle) || drawn.includes(title.textContent.replaceAll('"', '\\"'));
}

function scrollDownTo(element) {
  scrollTo(0, scrollY + element.getBoundingClientRect().top - 20);
}

function cellFaults() {
  const seenTitles = new Set();
  for (const title of document.querySelectorAll("thead th")) {
    scrollDownTo(title);
    if (isSeenWhole(title)) seenTitles.add(title);
  }

  const faults = [];
  const cells = [...document.querySelectorAll(":is(tbody, tfoot) :is(th, td)")].filter((cell) => cell.textContent);
  for (const cell of cells) {
    scrollDownTo(cell);
    const where = `${cell.closest("figure").id}: “${cell.textContent}”`;
    if (!isSeenWhole(cell)) faults.push(`${where} is cut or covered`);
    if (hasBrokenFigure(cell)) faults.push(`${where} has a figure on two lines`);
    if (!cell.matches("tfoot th") && !hasTitle(cell, seenTitles)) faults.push(`${where} has no title`);
  }
  return { count: cells.length, faults };
}

// In both directions, since a browser scrolls only as far as it must, which can leave a link under something else.
function focusFaults() {
  const links = [...document.querySelectorAll("a[href]")];
  const faults = [];
  for (const link of [...links, ...links.toReversed()]) {
    link.focus();
    const hasOutline = getComputedStyle(link).outlineStyle !== "none";
    if (document.activeElement !== link || !hasOutline || !isSeenWhole(link)) faults.push(link.outerHTML.slice(0, 200));
  }
  return { count: links.length, faults };
}
