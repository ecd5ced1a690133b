"""What to type when a job runs out of memory. Which keys help depends on how the job makes its steps."""

from imsl.core.build import Config


def against_memory_shortage(config: Config) -> str:
    batch, trainer = config["batch"], config["trainer"]
    in_evaluation = f"batch.evaluation_tokens={max(1, batch['evaluation_tokens'] // 2)}"
    if 0 in (trainer["max_epochs"], trainer["max_steps"]):
        return f"Set {in_evaluation}."
    halves = f"trainer.accumulate_grad_batches={2 * trainer['accumulate_grad_batches']}"
    if batch["size"] is None:
        halves = f"batch.tokens={max(1, batch['tokens'] // 2)} {halves}"
    if not config["backbone"]["gradient_checkpointing"]:
        halves += " or backbone.gradient_checkpointing=true"
    return f"For steps of the same size in less memory, set {halves}. If it was evaluating, set {in_evaluation}."
