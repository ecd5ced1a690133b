"""What `make benchmark ARGS="key=value …"` takes."""

from dataclasses import dataclass, field

TRAINER_WORKS = ("imsl_4", "deberta_4", "imsl_32", "bart_32", "probe_grid")  # against transformers' Trainer
HARNESS_WORKS = {"likelihood_0": 0, "likelihood_5": 5}  # against lm-evaluation-harness, with so many solved examples
WORKS = (*TRAINER_WORKS, *HARNESS_WORKS)


@dataclass
class Settings:
    """A `None` is chosen by the hardware: the papers' models on a GPU, small ones on a CPU."""

    output: str = "runs/benchmark"
    works: list[str] = field(default_factory=lambda: list(WORKS))
    overhead: bool = True  # also time --help, a mistyped key and a sweep's jobs
    startup: bool = True  # also measure the time and memory of starting a job on a large file
    rows: int = 170_000  # of that file
    profile: bool = False  # in place of all that, list the operators that this project's arm spends its time in
    compile: bool = True  # also run the stock baseline under torch.compile
    compile_whole: bool | None = None  # or layer by layer, as on a CPU, where a whole model takes minutes a shape
    precision: str = "auto"  # of our arm and the careful one, as `trainer.precision`
    rounds: int | None = None
    steps: int | None = None  # in a round
    probe_examples: int | None = None
    encoder: str | None = None
    deberta: str | None = None
    bart: str | None = None
    language_model: str = "HuggingFaceTB/SmolLM2-135M-Instruct"
    questions: int = 200  # of CosmosQA, which is read from IMSL_DATA
    harness_batch_size: int | None = None  # by default the quickest in a trial
    art: str | None = None  # the corpora's folders; by default those of IMSL_DATA, or a download
    impli: str | None = None
    source: str | None = None  # real or demo. A CPU without the corpora at hand takes demo, the embedded samples
