import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from imsl.abductive.knowledge.generator import KnowledgeConfig, KnowledgeGenerator
from imsl.abductive.knowledge.relations import Inference, read_knowledge, write_knowledge
from imsl.errors import InputError
from tests.art_files import ROWS, write_art
from tests.systems import first_batch, gradients, job_of, system_of

SENTENCES = sorted({text for row, _ in ROWS for key, text in row.items() if key != "story_id"})
CPU = torch.device("cpu")


@pytest.fixture
def mhka(quick, tmp_path):
    def overrides(inference, sentences=SENTENCES):
        file = tmp_path / "knowledge.jsonl"
        write_knowledge(file, [Inference(sentence, "xWant", f"{inference} {sentence}") for sentence in sentences])
        return quick("system=mhka", f"knowledge.path={file}", f"data.path={write_art(tmp_path / 'art')}")

    return overrides


def test_the_score_changes_with_the_knowledge(mhka):
    task = system_of(mhka("to sleep"))
    module, batch = task.build_module().eval(), first_batch(task)
    other = first_batch(system_of(mhka("to run far away")))
    assert torch.equal(batch.text.ids, other.text.ids)
    assert (module(batch) - module(other)).abs().min() > 1e-5


def test_every_weight_gets_a_gradient(mhka):
    task = system_of(mhka("to sleep"))
    found = gradients(task.build_module(), first_batch(task))
    assert any(name.startswith("head.encoder.2") for name in found) and "head.cell.query.weight" in found
    # Softmax cancels the bias of BERT's keys, whatever stands on top of it.
    assert [name for name, gradient in found.items() if not gradient.any() and "self.key.bias" not in name] == []


def test_a_hypothesis_reads_only_its_own_knowledge(mhka):
    task = system_of(mhka("to sleep"))
    module = task.build_module().eval()
    torch.testing.assert_close(module(first_batch(task, 1))[0], module(first_batch(task, 3))[0])


def test_other_knowledge_is_another_job(mhka):
    assert job_of(mhka("to sleep")).id != job_of(mhka("to run")).id


def test_gaps_in_the_file_are_counted_and_a_file_for_other_data_is_refused(mhka):
    assert "1 of 9 sentences" in job_of(mhka("to sleep", SENTENCES[1:])).facts["data"]["notes"][-1]
    with pytest.raises(InputError, match="no inference for 8 of 9"):
        job_of(mhka("to sleep", SENTENCES[:1]))


def test_generation_resumes_after_an_interruption_and_asks_nothing_twice(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path))
    generator = KnowledgeGenerator(
        KnowledgeConfig(generator=str(tiny_model("t5")), relations=["xWant", "xNeed"], max_new_tokens=3, batch_size=4)
    )
    answer, asked = KnowledgeGenerator._answer, []

    def interrupted_once(self, prompts, device):
        asked.append(len(prompts))
        for batch in answer(self, prompts, device):
            yield batch
            if len(asked) == 1:
                raise KeyboardInterrupt

    monkeypatch.setattr(KnowledgeGenerator, "_answer", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        generator(SENTENCES, CPU)
    assert generator(SENTENCES, CPU) == generator(SENTENCES, CPU)
    assert asked == [18, 14, 0]


def test_the_command_s_file_trains_what_generating_on_the_fly_does(imsl, train, tiny_model, tmp_path):
    source = ["scale=demo", f"data.path={write_art(tmp_path / 'art')}", f"knowledge.generator={tiny_model('t5')}"]
    assert imsl("knowledge", *source, f"output={tmp_path / 'made.jsonl'}") == 0
    assert len(read_knowledge(tmp_path / "made.jsonl")) == 9 * len(SENTENCES)
    from_file = train("system=mhka", *source[:2], f"knowledge.path={tmp_path / 'made.jsonl'}")
    generated = train("system=mhka", *source)
    assert from_file.predictions("dev") == generated.predictions("dev")
    assert any("stands in for COMET" in sentence for sentence in generated.record["stand_ins"])


def test_ranks_share_the_generating_and_each_gets_all_of_it(tiny_model, tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path))
    both_working, shares = threading.Barrier(2, timeout=60), []

    def answer(self, prompts, device):
        if prompts:
            both_working.wait()
            shares.append(prompts)
            yield {prompt: prompt.upper() for prompt in prompts}

    monkeypatch.setattr(KnowledgeGenerator, "_answer", answer)
    settings = KnowledgeConfig(generator=str(tiny_model("t5")), prompt="comet", relations=["xWant"])
    generator, sentences = KnowledgeGenerator(settings), list("abcdef")
    generator.fingerprint()
    with ThreadPoolExecutor(2) as pool:
        results = list(pool.map(lambda rank: generator(sentences, None, rank, 2), (0, 1)))
    assert list(map(len, shares)) == [3, 3] and results[0] == results[1]
    assert [row.inference for row in results[0]] == [f"{letter} XWANT [GEN]" for letter in "ABCDEF"]
