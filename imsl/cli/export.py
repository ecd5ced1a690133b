from imsl.api.models import export
from imsl.jobs.compose import Composer


def run(composer: Composer) -> None:
    folder = export(**composer.single())
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"Exported {size / 1e6:,.1f} MB to {folder}. Use it with `imsl predict model=…` or imsl.load(…).")
