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
    ["absent", "not applicable"],
  ];
  const searchable = data.texts.map((pieces) => searchForm(pieces.join("")));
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

  // The words that the `other` condition's texts lack go into elements of the type `changeTag`.
  function side(index, condition, other, changeTag) {
    const heading = element("h3", "", condition.title);
    const places = data.inputs[condition.input][index];
    if (!places) return element("div", "side", heading, element("p", "", "The condition does not apply to this example."));

    const outcome = {
      answer: data.answerNames[condition.answers[index]],
      right: data.labels[condition.labels][index],
      mark: markOf(index, condition),
      isOpen: data.isOpen,
    };
    const otherPlaces = other && data.inputs[other.input][index];
    const texts = places.map((place, position) => {
      const name = data.textNames[position];
      const otherText = data.texts[otherPlaces?.[position] ?? place];
      return {
        name,
        content: markedText(data.texts[place], otherText, changeTag),
        tags: position >= data.firstCandidate ? tagsOf(name, outcome) : [],
      };
    });
    return element("div", "side", heading, answerLine(outcome), textList(texts));
  }

  return {
    noun: "examples",
    searchLabel: "Text, idiom or id",
    legend(state) {
      const { title, meaning } = sidesOf(state)[1];
      const onCondition = meaning ? `${title}: ${meaning} ` : "";
      return `${onCondition}${CHANGES_LEGEND} An answer has flipped if the two sides get different ones.`;
    },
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
        if (searchForm(id) === words || searchForm(idiom).includes(words)) return true;
        return places.some((place) => searchable[place].includes(words));
      });
    },

    card(index, state) {
      const [{ id, idiom, group }, sides] = [data.examples[index], sidesOf(state)];
      const about = element("p", "about", "class: ", element("strong", "", group), idiom && ` · idiom: ${idiom}`, ` · ${id}`);
      const isFlipped = outcomes(index, ...sides).includes("flipped");
      const [before, after] = sides;
      const shown = before === after ? [side(index, before)] : [side(index, before, after, "del"), side(index, after, before, "ins")];
      return element("li", isFlipped ? "flipped" : "", about, ...shown);
    },
  };
}
