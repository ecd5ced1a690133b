// Marks the words in which a text differs from another form of it, such as the intact one.
const CHANGES_LEGEND = "A wavy line marks the words that the other side lacks or has in another place.";
// A word, or any other character but a space. Chinese and Japanese have no spaces, so each character counts.
const TOKEN = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+(?:['’]\p{L}+)*|\S/gu;
const MOST_COMPARISONS = 4_000_000; // of one word with another. More would make a card slow
const LEAST_SHARED = 0.5; // of the shorter text. Below that, the words that two texts share are an accident

// Each text is a list of pieces, which are plain and marked by turns. Returns the nodes that show the first.
function markedText(pieces, otherPieces, changeTag) {
  // If both have the marked phrase, what stands before it is compared with what stands before it, and so on.
  const areAligned = pieces.length === otherPieces.length;
  return pieces.flatMap((piece, turn) => {
    const nodes = withChanges(piece, areAligned ? otherPieces[turn] : otherPieces.join(""), changeTag);
    return turn % 2 ? [element("mark", "", ...nodes)] : nodes;
  });
}

// The text as strings, and an element for each run of words that the other text lacks.
function withChanges(text, otherText, changeTag) {
  if (text === otherText) return [text];
  const words = wordsOf(text);
  const kept = keptWords(words.map(([word]) => word), wordsOf(otherText).map(([word]) => word));

  const nodes = [];
  let position = 0;
  words.forEach((word, index) => {
    if (kept[index]) return;
    const continuesRun = index > 0 && !kept[index - 1];
    const gap = text.slice(position, word.index);
    if (continuesRun) nodes.at(-1).append(gap, word[0]);
    else nodes.push(gap, element(changeTag, "", word[0]));
    position = word.index + word[0].length;
  });
  return [...nodes, text.slice(position)];
}

// Each is a match, which knows its index in the text.
function wordsOf(text) {
  return [...text.matchAll(TOKEN)];
}

// For each word, whether the other list has it too, in the same order.
function keptWords(words, others) {
  const shorter = Math.min(words.length, others.length);
  let start = 0;
  while (start < shorter && words[start] === others[start]) start++;
  let end = 0;
  while (start + end < shorter && words.at(-1 - end) === others.at(-1 - end)) end++;

  const middle = words.slice(start, words.length - end);
  const otherMiddle = others.slice(start, others.length - end);
  const isTooLong = middle.length * otherMiddle.length > MOST_COMPARISONS;
  const shared = isTooLong ? new Set() : longestSharedSequence(middle, otherMiddle);
  if (start + shared.size + end < LEAST_SHARED * shorter) shared.clear();
  return words.map((_, index) => index < start || index >= words.length - end || shared.has(index - start));
}

// The indices in `words` of the longest sequence that both lists have, with gaps allowed.
function longestSharedSequence(words, others) {
  // lengths[i][j] is the length of that sequence for the words from i on and the others from j on.
  const lengths = Array.from({ length: words.length + 1 }, () => new Uint16Array(others.length + 1));
  for (let i = words.length - 1; i >= 0; i--) {
    for (let j = others.length - 1; j >= 0; j--) {
      const isEqual = words[i] === others[j];
      lengths[i][j] = isEqual ? lengths[i + 1][j + 1] + 1 : Math.max(lengths[i + 1][j], lengths[i][j + 1]);
    }
  }

  const shared = new Set();
  let i = 0;
  let j = 0;
  while (i < words.length && j < others.length) {
    if (words[i] === others[j]) {
      shared.add(i);
      i++;
      j++;
    } else if (lengths[i + 1][j] >= lengths[i][j + 1]) {
      i++;
    } else {
      j++;
    }
  }
  return shared;
}
