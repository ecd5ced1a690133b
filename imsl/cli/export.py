from imsl.api.models import export
from imsl.jobs.compose import Composer

CONFIG = "export"


def run(composer: Composer) -> int:
    folder = export(**composer.single())
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    print(f"Exported {size / 1e6:,.1f} MB to {folder}. Use it with `imsl predict model=…` or imsl.load(…).")
    return 0
