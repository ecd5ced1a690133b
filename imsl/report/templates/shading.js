// The explorer's view of an attribution: contexts whose sentences are shaded by their weights.
// `attribution_exhibit` in attribution/exhibit.py makes its data.
function shadingView(data) {
  const MARKS = [["", "all"], ["right", "right"], ["wrong", "wrong"]];
  const FULL_WEIGHT = 1; // a context whose weights are all smaller than this stays pale
  const piecesOf = (example) => example.texts.flatMap(([, pieces]) => pieces);
  const searchable = data.examples.map((example) => searchForm(piecesOf(example).map(([text]) => text).join(" ")));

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
      const hasWords = (example, index) => searchForm(example.id) === words || searchable[index].includes(words);
      return data.examples.filter((example, index) => hasMark(example) && hasWords(example, index));
    },

    card(example) {
      const largest = piecesOf(example).reduce((most, [, weight]) => Math.max(most, Math.abs(weight)), FULL_WEIGHT);
      const texts = example.texts.map(([name, pieces], position) => ({
        name,
        content: pieces.map((piece) => shaded(piece, largest)),
        tags: position >= example.firstCandidate ? tagsOf(name, example) : [],
      }));
      const side = element("div", "side", answerLine(example), textList(texts));
      return element("li", "", element("p", "about", example.id), side);
    },
  };
}
