// The explorer's view of models' answers under conditions. `explore` in explorer.py makes its data.
function conditionsView(data) {
  const OUTCOMES = [
    ["", "all"],
    ["right", "right"],
    ["wrong", "wrong"],
    ["flipped", "flipped"],
    ["broken", "flipped from right to wrong"],
    ["mended", "flipped from wrong to right"],
    ["same", "unchanged"],
    ["absent", "could not be perturbed"],
  ];
  const searchable = data.texts.map((pieces) => pieces.join("").toLowerCase());
  const classes = [...new Set(data.examples.map((example) => example.group))].sort();

  const runsOf = (state) => data.runs.filter((run) => run.model === state.model);
  const runOf = (state) => runsOf(state).find((run) => run.seed === state.seed);
  const sidesOf = (state) => [state.against, state.condition].map((name) => runOf(state).conditions.find((c) => c.name === name));
  const optionsOf = (conditions) => conditions.map(({ name, title }) => [name, title]);

  const markOf = (index, condition) => ({ true: "right", false: "wrong", null: "" })[condition.marks[index]];

  function outcomes(index, before, after) {
    if (!data.inputs[after.input][index]) return ["absent"];
    const [first, second] = [markOf(index, before), markOf(index, after)];
    if (before.answers[index] === after.answers[index]) return ["same", second];
    return ["flipped", second, first === second ? "" : second === "right" ? "mended" : "broken"];
  }

  function side(index, condition) {
    const [heading, places] = [element("h3", "", condition.title), data.inputs[condition.input][index]];
    if (!places) return element("div", "side", heading, element("p", "", "Could not be perturbed."));
    const [answer, mark] = [condition.answers[index], markOf(index, condition)];
    const prediction = answer === null ? "The model gives no answer, or its scores tie. " : `The model says “${data.answerNames[answer]}”. `;
    const verdict = { right: "That matches the label.", wrong: `The label is “${data.labels[condition.labels][index]}”.`, "": "" }[mark];
    const texts = textList(places.map((place, position) => [data.textNames[position], data.texts[place]]));
    return element("div", "side", heading, element("p", "answer", prediction, element("span", mark, verdict)), texts);
  }

  return {
    noun: "examples",
    searchLabel: "Text, idiom or id",
    // The options of each may depend on those before it. The first option is the default.
    filters: [
      ["model", "Model", () => plainOptions([...new Set(data.runs.map((run) => run.model))])],
      ["seed", "Seed", (state) => plainOptions(runsOf(state).map((run) => run.seed))],
      ["condition", "Condition", (state) => {
        const [intact, ...others] = runOf(state).conditions;
        return optionsOf([...others, intact]);
      }],
      ["against", "Beside", (state) => optionsOf(runOf(state).conditions)],
      ["class", "Class", () => [["", "all"], ...plainOptions(classes)]],
      ["subset", "Subset", (state) => [["", "all"], ...plainOptions(Object.keys(runOf(state).subsets))]],
      ["answers", "Answers", () => OUTCOMES],
    ],
    total: () => data.examples.length,

    matches(state, words) {
      const [before, after] = sidesOf(state);
      const indices = state.subset ? runOf(state).subsets[state.subset] : [...data.examples.keys()];
      return indices.filter((index) => {
        const [{ id, idiom, group }, places] = [data.examples[index], data.inputs[before.input][index]];
        if (!places || (state.class && group !== state.class)) return false;
        const found = outcomes(index, before, after);
        if (state.answers ? !found.includes(state.answers) : found.includes("absent")) return false;
        if (id.toLowerCase() === words || idiom.toLowerCase().includes(words)) return true;
        return places.some((place) => searchable[place].includes(words));
      });
    },

    card(index, state) {
      const [{ id, idiom, group }, sides] = [data.examples[index], sidesOf(state)];
      const about = element("p", "about", "class: ", element("strong", "", group), idiom && ` · idiom: ${idiom}`, ` · ${id}`);
      const isFlipped = outcomes(index, ...sides).includes("flipped");
      return element("li", isFlipped ? "flipped" : "", about, ...[...new Set(sides)].map((own) => side(index, own)));
    },
  };
}
