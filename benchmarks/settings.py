"""What `make benchmark ARGS="key=value …"` takes."""

from dataclasses import dataclass, field

WORKS = ("imsl_4", "imsl_32", "bart_32", "probe_grid")


@dataclass
class Settings:
    """A `None` is chosen by the hardware: the papers' models on a GPU, small ones on a CPU."""

    output: str = "runs/benchmark"
    works: list[str] = field(default_factory=lambda: list(WORKS))
    rounds: int = 3
    compile: bool = True  # also run the baseline under torch.compile
    steps: int | None = None  # in a round
    probe_examples: int | None = None
    encoder: str | None = None
    bart: str | None = None
    art: str | None = None  # the corpora's folders; IMSL_DATA's or a download by default
    impli: str | None = None
    source: str = "real"  # or demo, the embedded samples, whose even lengths leave little padding to save
