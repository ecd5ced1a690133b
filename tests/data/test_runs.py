import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from omegaconf import OmegaConf

from imsl.config.targets import foreign_targets
from imsl.data.files import atomic
from imsl.data.runs import Run, write_config


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.sampled_from(["${oc.env:HOME}", "${", "\\", "$", "}", "é", " "]), min_size=1).map("".join))
def test_a_user_s_text_in_the_stored_config_stays_text(tmp_path_factory, text):
    folder, config = tmp_path_factory.mktemp("run"), {"data": {"columns": [text]}}
    write_config(folder, config)
    assert Run.open(folder).config == config
    assert OmegaConf.to_container(OmegaConf.load(folder / "config.yaml"), resolve=True) == config


@pytest.mark.parametrize("target", ["os.system", "imsl.jobs.launch.os.system", "imsl.data.files.write_text"])
def test_only_the_shipped_targets_count_as_our_own(target):
    own = "imsl.models.losses.hinge.HingeLoss"
    assert foreign_targets({"loss": {"_target_": own, "inner": {"_target_": target}}, "loss.inner._target_": own}) == [
        target
    ]


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "file").write_text("old")
    with pytest.raises(OSError, match="cut off"), atomic(tmp_path / "file") as draft:
        draft.write_text("half")
        raise OSError("cut off")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"file": "old"}
