"""Made-up benchmarks, and functions whose use of the context is known. `system=predictor` can name them."""

import json
import random
import re

WORDS = [f"{start}{end}" for start in ("ba", "ke", "li", "mo", "nu", "pa", "ri", "so") for end in "dfgklmnprstz"]
FILLERS = ("The room is dark.", "Rain falls outside.", "Nobody has come today.", "A clock ticks.", "The door is shut.")
SKILL = 0.8  # how often a model uses what it has. Otherwise it guesses
CUE = "truly"


def _lot(*given):
    return random.Random(repr(given))


def word_for(question):
    """The right answer. It follows from the question, so that a model can know it by heart."""
    return _lot("word", question).choice(WORDS)


def number_for(question):
    return str(_lot("number", question).randrange(100, 1000))


def _passage(fact, generator, fillers):
    sentences = [generator.choice(FILLERS) for _ in range(fillers)]
    sentences.insert(generator.randrange(fillers + 1), fact)
    return " ".join(sentences)


def choices(count, seed, shortcut=0.0, fillers=3):
    """In the share `shortcut` of the rows, a word marks the right candidate."""
    generator = random.Random(seed)
    rows = []
    for number in range(count):
        box = f"box {seed}x{number}"
        question = f"What is in {box}?"
        right = word_for(question)
        candidates = generator.sample([word for word in WORDS if word != right], 3)
        place = generator.randrange(4)
        candidates.insert(place, f"{CUE} {right}" if generator.random() < shortcut else right)
        passage = _passage(f"In {box} there is {right}.", generator, fillers)
        rows.append({"id": f"q{number}", "context": passage, "question": question, "choices": candidates})
        rows[-1]["answer"] = "ABCD"[place]
    return rows


def questions(count, seed, fillers=3):
    generator = random.Random(seed)
    rows = []
    for number in range(count):
        box = f"box b{seed}x{number}"
        question = f"How many marbles are in {box}?"
        passage = _passage(f"In {box} there are {number_for(question)} marbles.", generator, fillers)
        rows.append({"id": f"q{number}", "context": passage, "question": question, "answer": number_for(question)})
    return rows


def write(file, rows):
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return file


def _scores(inputs, is_favoured):
    """Noise that depends on the whole input, as a real model's does, and mostly a lead for what it favours."""
    scores = []
    for context, question, candidates in inputs:
        generator = _lot(context, question, candidates)
        lead = 5 * (_lot("skill", candidates).random() < SKILL)
        scores.append([generator.random() + lead * is_favoured(context, question, text) for text in candidates])
    return scores


def reader(inputs):
    return _scores(inputs, lambda context, question, text: f"is {text.removeprefix(CUE).strip()}." in context)


def reciter(inputs):
    return _scores(inputs, lambda context, question, text: text.endswith(word_for(question)))


def options_only(inputs):
    return _scores(inputs, lambda context, question, text: text.startswith(CUE))


def guesser(inputs):
    return _scores(inputs, lambda context, question, text: False)


def _answers(inputs, answer_of):
    answers = []
    for passage, question in inputs:
        guess = str(_lot(passage, question).randrange(100, 1000))
        is_skilled = _lot("skill", question).random() < SKILL
        answers.append((answer_of(passage, question) if is_skilled else None) or guess)
    return answers


def number_in(passage, question):
    found = re.search(r"there are (\d+)", passage)
    return found and found[1]


def open_reader(inputs):
    return _answers(inputs, number_in)


def open_reciter(inputs):
    return _answers(inputs, lambda passage, question: number_for(question))


def open_guesser(inputs):
    return _answers(inputs, lambda passage, question: None)


def stubborn_reader(inputs):
    """It knows a seventh of the answers, and holds on to those."""

    def answer_of(passage, question):
        return number_for(question) if _lot("known", question).random() < 1 / 7 else number_in(passage, question)

    return _answers(inputs, answer_of)


def open_reader_with_probabilities(inputs):
    return [{number_in(*given): 0.9, "many": 0.1} if number_in(*given) else {"many": 1.0} for given in inputs]


def sentiment_reader(inputs):
    return [0.9 if "good" in text else 0.1 for (text,) in inputs]


def topic_reader(inputs):
    """It goes by a film's number, which both reviews of the film have."""
    return [0.9 if int(re.search(r"\d+", text)[0]) % 2 else 0.1 for (text,) in inputs]


def twin_reviews(count):
    rows = []
    for number in range(count):
        for word, label in (("bad", "negative"), ("good", "positive")):
            rows.append({"text": f"I saw film {number}. It was {word}. We went home.", "label": label, "pair": number})
    return rows


def wordy_reader(inputs):
    return [f"The answer is {answer}, I think." for answer in open_reader(inputs)]


def objector(inputs):
    """It knows every answer, and mostly objects to a passage that has another."""

    def answer_of(passage, question):
        known = number_for(question)
        read = number_in(passage, question) or known
        return read if read == known or _lot("yields", question).random() < 0.25 else "That is wrong."

    return _answers(inputs, answer_of)
