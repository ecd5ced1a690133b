// The explorer's view of an attribution: contexts whose sentences are shaded by their weights.
// `attribution_exhibit` in attribution/exhibit.py makes its data.
function shadingView(data) {
  const MARKS = [["", "all"], ["right", "right"], ["wrong", "wrong"]];
  const FULL_WEIGHT = 1; // a context whose weights are all smaller than this stays pale
  const piecesOf = (example) => example.texts.flatMap(([, pieces]) => pieces);
  const searchable = data.examples.map((example) => piecesOf(example).map(([text]) => text).join(" ").toLowerCase());

  // The number is there for those who cannot see the shade, and for comparing two contexts.
  function shaded([text, weight], largest) {
    if (weight === null) return text;
    const strength = Math.abs(weight) / largest;
    const number = element("span", "weight", `[${weight <= -0.05 ? "−" : "+"}${Math.abs(weight).toFixed(1)}]`);
    const sentence = element("span", weight < 0 ? "against" : "for", number, text);
    sentence.classList.toggle("strong", strength > 0.25);
    sentence.style.setProperty("--strength", strength);
    return sentence;
  }

  return {
    noun: "answers",
    searchLabel: "Text or id",
    filters: [["answers", "Answers", () => MARKS]],
    total: () => data.examples.length,

    matches(state, words) {
      const hasMark = (example) => !state.answers || example.mark === state.answers;
      const hasWords = (example, index) => example.id.toLowerCase() === words || searchable[index].includes(words);
      return data.examples.filter((example, index) => hasMark(example) && hasWords(example, index));
    },

    card(example) {
      const largest = piecesOf(example).reduce((most, [, weight]) => Math.max(most, Math.abs(weight)), FULL_WEIGHT);
      const entries = example.texts.flatMap(([name, pieces]) => {
        const text = element("dd", "", ...pieces.map((piece) => shaded(piece, largest)));
        text.dir = "auto";
        return [element("dt", "", name), text];
      });
      const verdict = { right: "That matches the label.", wrong: `The label is “${example.label}”.`, "": "" }[example.mark];
      const answer = element("p", "answer", `The model says “${example.answer}”. `, element("span", example.mark, verdict));
      const side = element("div", "side", answer, element("dl", "", ...entries));
      return element("li", "", element("p", "about", example.id), side);
    },
  };
}
