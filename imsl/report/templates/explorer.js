// An explorer's controls and pager. Its whole state is in the URL, as #ID?FILTER=VALUE&…, and is drawn from there.
const PAGE_SIZE = 10;
const VIEWS = { conditions: conditionsView, rows: rowsView, shading: shadingView };

// Returns the function that shows the examples for the parameters of a URL.
async function startExplorer(root) {
  const data = await unpack(root.dataset.content).json();
  const view = VIEWS[data.view](data);
  const controls = {};
  let current = {};
  let isTyping = false;

  function addControl(tag, name, label) {
    controls[name] = Object.assign(document.createElement(tag), { name });
    root.querySelector(".controls").append(element("label", "", label, controls[name]));
    return controls[name];
  }

  // Each filter gets the wanted value if it offers that, and else its first.
  function settle(wanted) {
    const state = {};
    for (const [name, , optionsFor] of view.filters) {
      const options = optionsFor(state);
      state[name] = (options.find(([value]) => value === wanted[name]) ?? options[0])[0];
    }
    return { ...state, search: wanted.search ?? "", page: Math.max(1, Number.parseInt(wanted.page, 10) || 1) };
  }

  function go(changes, replaces = false) {
    const { page, ...state } = settle({ ...current, page: 1, ...changes });
    const filled = Object.entries({ ...state, page: page > 1 ? page : "" }).filter(([, value]) => value !== "");
    const hash = `#${root.id}?${new URLSearchParams(filled)}`;
    if (replaces) location.replace(location.href.split("#")[0] + hash);
    else location.hash = hash;
    show(Object.fromEntries(filled)); // at once, so that a second change starts from this one
  }

  function showControls() {
    for (const [name, , optionsFor] of view.filters) {
      const [options, select] = [optionsFor(current), controls[name]];
      if (String(options) !== String([...select.options].map((option) => [option.value, option.text]))) {
        select.replaceChildren(...options.map(([value, title]) => new Option(title, value)));
      }
      select.value = current[name];
      select.parentElement.hidden = options.length < 2 && name !== view.filters[0][0];
    }
    if (controls.search.value !== current.search) [controls.search.value, isTyping] = [current.search, false];
  }

  function show(wanted) {
    current = settle(wanted);
    const matches = view.matches(current, searchForm(current.search).trim());
    const pages = Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
    current.page = Math.min(current.page, pages);
    const first = (current.page - 1) * PAGE_SIZE;
    const cards = matches.slice(first, first + PAGE_SIZE).map((match) => view.card(match, current));
    root.querySelector("ol").replaceChildren(...cards);
    root.querySelector(".legend").textContent = view.legend?.(current) ?? "";
    showControls();

    const [found, all] = [matches.length, view.total(current)].map((count) => count.toLocaleString("en"));
    const lacking = view.filters.filter(([name]) => name in wanted && wanted[name] !== current[name]);
    const status = [
      ...lacking.map(([name]) => `This page has no ${name} “${wanted[name]}”. `),
      `${found} of ${all} ${view.noun}`,
      cards.length ? `; showing ${first + 1} to ${first + cards.length}` : "",
    ];
    for (const output of root.querySelectorAll("output")) output.textContent = status.join("");
    // A button that was really disabled would lose the keyboard's focus.
    for (const button of root.querySelectorAll("button")) {
      button.setAttribute("aria-disabled", current.page === (button.name === "next" ? pages : 1));
    }
  }

  for (const [name, label] of view.filters) {
    addControl("select", name, label).addEventListener("input", () => go({ [name]: controls[name].value }));
  }
  const search = Object.assign(addControl("input", "search", view.searchLabel), { type: "search" });
  search.addEventListener("input", () => {
    go({ search: search.value }, isTyping); // a search is one step of the history, not one for each letter
    isTyping = true;
  });
  search.addEventListener("blur", () => (isTyping = false));
  for (const button of root.querySelectorAll("button")) {
    button.addEventListener("click", () => {
      if (button.getAttribute("aria-disabled") === "true") return;
      go({ page: current.page + (button.name === "next" ? 1 : -1) });
      root.querySelector(`.pager [name=${button.name}]`).focus(); // the new page is read from its top
    });
  }
  return show;
}
