"""An example of a task of lm-evaluation-harness, in that task's own prompt."""

from imsl.data.examples import Example
from imsl.prompting.prompt import Joints, Prompt
from imsl.prompting.templates import Question
from imsl.readers.harness import HarnessCorpus


def question_to_score(corpus: HarnessCorpus, example: Example, is_solved: bool) -> Question:
    """For a model that is scored by likelihood, exactly as the harness would ask it."""
    task = corpus.task
    document = corpus.documents[example.origin]
    rendering = corpus.render(example, is_solved)
    prompt = Prompt(
        turns=(rendering.question,),
        answers=tuple(rendering.choices),
        instruction=task.instruction(document),
        answer_start=task.answer_start(document, is_solved),
        joints=Joints(task.separator, task.between_examples, is_of_harness=True),
    )
    if rendering.ending is not None:  # each option is a beginning, and the words after it are scored
        prompt = prompt._replace(answers=(rendering.ending,) * len(prompt.answers), filled_turns=prompt.answers)
    return Question(example.fields, example.candidates, example.label, worded=prompt)


def question_to_reply_to(corpus: HarnessCorpus, example: Example, is_solved: bool) -> Question:
    """For a model that replies in words. Its one field is the task's whole question, with any instruction."""
    rendering = corpus.render(example, is_solved)
    instruction = corpus.task.instruction(corpus.documents[example.origin])
    text = rendering.question if rendering.ending is None else example.fields.get("context", "")
    return Question({"context": instruction + text}, example.candidates, example.label)
