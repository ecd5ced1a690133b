"""The field `prompt` of a language model's run.json, in words for the terminal and the page."""

import json
from collections.abc import Mapping
from typing import Any

LONGEST_SHOWN = 1500  # characters. run.json has the whole text
SCORES = {
    "none": "its log-likelihood",
    "characters": "its log-likelihood per character",
    "tokens": "its log-likelihood per token",
    "pmi": "its log-likelihood, less that after only the cue",
}


def prompt_parts(prompt: Mapping[str, Any]) -> list[tuple[str, str]]:
    """The name and the text of each part: the template, and what the model gets for the first example."""
    template = prompt["template"]
    parts = [("Template", "the task's own" if template is None else _quoted(template))]
    for message in prompt.get("messages", ()):
        parts.append((f"First example, {message['role']}", _quoted(message["content"])))
    for text in prompt.get("given", ()):
        parts.append(("First example, given", _quoted(text)))
    if "scored" in prompt:
        parts.append(("First example, scored", ", ".join(map(_quoted, prompt["scored"]))))
        parts.append(("An option's score", SCORES[prompt["normalise"]]))
    if "cue" in prompt:
        parts.append(("Cue", _quoted(prompt["cue"])))
    return parts


def prompt_in_words(prompt: Mapping[str, Any]) -> str:
    lines = [f"  {name}: {text}" for name, text in prompt_parts(prompt)]
    return "\n".join(["The prompt:", *lines])


def _quoted(text: str) -> str:
    """On one line, so that its line breaks and the spaces at its ends can be seen, and no terminal obeys it."""
    if len(text) > LONGEST_SHOWN:
        half = LONGEST_SHOWN // 2
        return f"{_quoted(text[:half])} … {_quoted(text[-half:])}"
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in escaped)
