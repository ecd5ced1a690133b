// The form in which a search and a text are compared: whatever their case, and whether quotes are curly or straight.
function searchForm(text) {
  return text
    .replace(/[‘’‚‛‹›ʼ′`´]/g, "'")
    .replace(/[“”„‟«»″]/g, '"')
    .normalize("NFKC")
    .toLowerCase();
}
