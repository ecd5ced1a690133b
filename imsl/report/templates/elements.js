"use strict";

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children); // strings become text, never markup
  return node;
}

// Each text has a name, its content as strings and elements, and tags. A tag is a kind and some words.
function textList(texts) {
  const entries = texts.flatMap(({ name, content, tags }) => {
    const shownTags = tags.map(([kind, words]) => element("span", `tag ${kind}`, words));
    const text = element("dd", "", ...content);
    text.dir = "auto";
    return [element("dt", "", name, ...shownTags.flatMap((tag) => [" ", tag])), text];
  });
  return element("dl", "", ...entries);
}

// The outcome of one example has the model's `answer`, if any, and a list of the `right` answers.
// Its `mark` is "right", "wrong", or empty if there is no label. It `isOpen` if the model answers in its own words.
function answerLine({ answer, right, mark, isOpen }) {
  const verb = isOpen ? "answered" : "chose";
  const given = answer ? `The model ${verb} “${answer}”. ` : "The model gave no answer, or its scores tied. ";
  const verdicts = {
    right: "That is right.",
    wrong: `The right answer is “${right.join("” or “")}”.`,
  };
  return element("p", "answer", given, element("span", mark, verdicts[mark] ?? ""));
}

// The tags of the candidate with that name, in the same words as those of `Tag` in explorer.py.
function tagsOf(name, { answer, right }) {
  const tags = [];
  if (right.includes(name)) tags.push(["right", "right answer"]);
  if (answer === name) tags.push(["chosen", "chosen by the model"]);
  return tags;
}

const plainOptions = (values) => values.map((value) => [value, value]);
