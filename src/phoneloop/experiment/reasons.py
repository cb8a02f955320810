"""Why a run has work to do: how its plan differs from that of the last run that finished."""

from collections.abc import Iterator, Mapping
from typing import Any

from phoneloop.experiment.history import causes_of
from phoneloop.experiment.plan import Plan
from phoneloop.pipeline.graph import EARLIER
from phoneloop.pipeline.speech import Speech
from phoneloop.pipeline.stage import Stage
from phoneloop.steps.diversity import Diversity
from phoneloop.steps.label import Label
from phoneloop.steps.non_native import Transcribe

RULES = """speech encode projection features network bottleneck survey lang mono sat accuracy
outside decode ubm posteriors statistics extractor embed diversity
backend fuse correspondence transcribe phones label model report compare""".split()  # noqa: SIM905
SHARDED = (Speech, Stage, Diversity, Transcribe, Label)
STEP_OF = dict.fromkeys(("lang", "mono", "sat"), "training")
STEP_OF |= dict.fromkeys(("ubm", "posteriors", "statistics"), "extractor")


def explain(jobs: Mapping[str, int], plan: Plan, last: Mapping[str, Any]) -> str:
    """A line for each rule that has jobs to run."""
    lines = []
    for rule in filter(jobs.get, RULES):
        reasons = dict.fromkeys(
            _reasons(STEP_OF.get(rule, rule), plan, last) if last else ["first run"]
        )
        why = "; ".join(reasons) or f"its results are missing, or {EARLIER} runs"
        lines.append(f"{rule:<11}{jobs[rule]:>6} job{'s' if jobs[rule] > 1 else ' '}  {why}")
    return "\n".join(lines) or "Nothing to do."


def _reasons(rule: str, plan: Plan, last: Mapping[str, Any]) -> Iterator[str]:
    new, nodes = [], [node for node in plan.nodes.values() if node.rule == rule]
    for node in nodes:
        causes = causes_of(node)
        namesakes = (old for *step, old in last["steps"] if step == [rule, node.name])
        differences = [[n for n in causes if old.get(n) != causes[n]] for old in namesakes]
        if not differences:
            new.append(node.name)
        elif changed := min(differences, key=len):
            own = [name for name in changed if name != EARLIER]
            yield (f"changed: {', '.join(own)}" if own else f"{EARLIER} runs")
    if new:
        yield f"new: {', '.join(new[:4])}" + (", ..." if len(new) > 4 else "")
    is_sharded = any(isinstance(node, SHARDED) for node in nodes)
    if is_sharded and plan.shard_hours.keys() - {*last["shards"]}:
        yield "new or replaced audio"
