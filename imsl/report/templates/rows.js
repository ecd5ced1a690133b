// The explorer's view of named lists of rows, some of which belong together. `list_rows` in explorer.py makes its data.
function rowsView(data) {
  const searchable = data.texts.map(searchForm);
  const searchableHeadings = data.rows.map(([about]) => searchForm(about));
  const listOf = (state) => data.lists.find((list) => list.name === state.list);

  function has(row, words) {
    const [, , texts] = data.rows[row];
    return searchableHeadings[row].includes(words) || texts.some((text) => searchable[text].includes(words));
  }

  // The words that the `other` row lacks go into elements of the type `changeTag`.
  function side(row, other = row, changeTag = "") {
    const [about, fields, texts, tags] = data.rows[row];
    const [, , otherTexts] = data.rows[other];
    const shown = texts.map((text, position) => {
      const name = data.fields[fields][position];
      const ownTags = data.tags[tags].filter(([field]) => field === name);
      return {
        name,
        content: withChanges(data.texts[text], data.texts[otherTexts[position] ?? text], changeTag),
        tags: ownTags.map(([, kind, words]) => [kind, words]),
      };
    });
    return element("div", "side", element("h3", "", about), textList(shown));
  }

  return {
    noun: "entries",
    searchLabel: "Text, answer or place",
    legend: (state) => (listOf(state).marksChanges ? CHANGES_LEGEND : ""),
    filters: [["list", data.label, () => data.lists.map(({ name, title }) => [name, title])]],
    total: (state) => listOf(state).entries.length,
    matches: (state, words) => listOf(state).entries.filter((entry) => entry.some((row) => has(row, words))),

    card(entry, state) {
      if (!listOf(state).marksChanges) return element("li", "", ...entry.map((row) => side(row)));
      const [before, after] = entry;
      return element("li", "", side(before, after, "del"), side(after, before, "ins"));
    },
  };
}
