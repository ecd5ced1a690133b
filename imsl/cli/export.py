from imsl.api.exporting import export
from imsl.jobs.compose import Composer

USES = {
    "imsl": "Use it with `imsl predict model=…` or imsl.load(…).",
    "transformers": "Its README.md shows its use, and `hf upload OWNER/NAME FOLDER` puts it on the hub.",
}


def run(composer: Composer) -> None:
    folder = export(**(config := composer.single()))
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"Exported {size / 1e6:,.1f} MB to {folder}. {USES[config['format']]}")
