"use strict";

const PAGE_SIZE = 10;
const MARKS = { right: " ✓", wrong: " ✗", "": "" };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children); // strings become text, never markup
  return node;
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

async function start(root) {
  const data = await unpack(root.dataset.content);
  const control = (name) => root.querySelector(`[name=${name}]`);
  const searchable = data.texts.map((pieces) => pieces.join("").toLowerCase());
  let matches = [];
  let page = 0;

  function offer(name, titles) {
    const chosen = control(name).selectedOptions[0]?.text;
    control(name).replaceChildren(...titles.map((title) => new Option(title, title, false, title === chosen)));
  }

  const conditions = () => data.runs[control("run").selectedIndex].conditions;
  const compared = () => [conditions()[0], conditions()[control("condition").selectedIndex + 1]];

  function outcomes(index, before, after) {
    if (!data.inputs[after.input][index]) return ["absent"];
    const [label, first, second] = [data.examples[index].label, before.answers[index], after.answers[index]];
    if (first === second) return ["same"];
    if (label === null) return ["flipped"];
    return ["flipped", ...(first === label ? ["broken"] : []), ...(second === label ? ["mended"] : [])];
  }

  function side(index, condition, title) {
    const places = data.inputs[condition.input][index];
    if (!places) return element("div", "side", element("h4", "", title), element("p", "", "Could not be perturbed."));
    const [label, answer] = [data.examples[index].label, condition.answers[index]];
    const mark = label === null ? "" : answer === label ? "right" : "wrong";
    const verdict = (answer === null ? "a tie" : `answer: ${data.answerNames[answer]}`) + MARKS[mark];
    const texts = places.flatMap((place, position) => {
      const pieces = data.texts[place].map((piece, turn) => (turn % 2 ? element("mark", "", piece) : piece));
      const text = element("dd", "", ...pieces);
      text.dir = "auto";
      return [element("dt", "", data.textNames[position]), text];
    });
    const heading = element("h4", "", title, element("span", `answer ${mark}`, verdict));
    return element("div", "side", heading, element("dl", "", ...texts));
  }

  function show() {
    const [before, after] = compared();
    const first = page * PAGE_SIZE;
    const cards = matches.slice(first, first + PAGE_SIZE).map((index) => {
      const { id, group } = data.examples[index];
      const heading = element("p", "about", "class: ", element("strong", "", group), ` · ${id}`);
      const sides = [side(index, before, "intact"), side(index, after, after.name)];
      return element("li", outcomes(index, before, after).join(" "), heading, ...sides);
    });
    root.querySelector("ol").replaceChildren(...cards);
    const [found, all] = [matches.length, data.examples.length].map((count) => count.toLocaleString("en"));
    const shown = cards.length ? `; showing ${first + 1} to ${first + cards.length}` : "";
    root.querySelector("output").textContent = `${found} of ${all} examples${shown}`;
    control("previous").disabled = page === 0;
    control("next").disabled = first + PAGE_SIZE >= matches.length;
  }

  function filter() {
    offer("condition", conditions().slice(1).map((condition) => condition.name));
    const [before, after] = compared();
    const group = control("group").selectedIndex ? control("group").value : null;
    const [outcome, words] = [control("outcome").value, control("search").value.trim().toLowerCase()];
    matches = [...data.examples.keys()].filter((index) => {
      const [example, places] = [data.examples[index], data.inputs[before.input][index]];
      if (!places || (group !== null && example.group !== group)) return false;
      if (outcome && !outcomes(index, before, after).includes(outcome)) return false;
      return example.id.toLowerCase() === words || places.some((place) => searchable[place].includes(words));
    });
    page = 0;
    show();
  }

  offer("run", data.runs.map((run) => run.name));
  offer("group", ["all classes", ...[...new Set(data.examples.map((example) => example.group))].sort()]);
  root.addEventListener("input", filter);
  for (const [name, step] of [["previous", -1], ["next", 1]]) {
    control(name).addEventListener("click", () => {
      page += step;
      show();
    });
  }
  filter();
}

document.querySelectorAll(".explorer").forEach(start);
