"""Training that is cut short, and encoders that change."""

from rig import checks, strikes

from sentopic.core.encoding.identity import ENGLISH_ENCODER
from sentopic.infra.store import Store


def test_a_killed_fit_resumes_from_its_checkpoint_and_gives_the_same_model(bench, first):
    def checkpoints(steps):
        return [step.path for step in steps if strikes.creating("checkpoints")(step)]

    strikes.repeat(bench, first, lambda step: step.act == "create" and step.path == checkpoints(first.steps)[1])
    assert checkpoints(bench.steps) == checkpoints(first.steps)  # a fit that began anew would save the first twice
    assert Store(bench.store).head().model == Store(first.store).head().model


def test_another_encoder_is_refused(bench, night):
    ending = bench.run(*night.arguments, "--encoder", "all-mpnet-base-v2")
    checks.assert_fails(ending, f".*encoded with {ENGLISH_ENCODER}")
    assert not [step for step in bench.steps if step.act != "read"]
