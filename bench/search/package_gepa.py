"""Runs the `gepa` package. Episodes and model replies come from the caller, as a line of JSON each way."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import gepa


def ask(**request: Any) -> Any:
    print(json.dumps(request), flush=True)
    return json.loads(sys.stdin.readline())


class Adapter:
    propose_new_texts = None

    def evaluate(self, batch: list[str], candidate: dict[str, str], capture_traces: bool = False) -> Any:
        played = ask(play=batch, instruction=candidate["instruction"], traces=capture_traces)
        traces = [one["trace"] for one in played] if capture_traces else None
        scores = [one["reward"] for one in played]
        return gepa.EvaluationBatch(outputs=[None] * len(batch), scores=scores, trajectories=traces)

    def make_reflective_dataset(
        self, candidate: dict[str, str], eval_batch: Any, components_to_update: list[str]
    ) -> Mapping[str, Sequence[Mapping[str, str]]]:
        return {"instruction": [{"Conversation and feedback": trace} for trace in eval_batch.trajectories]}


class Silent:
    def log(self, message: str) -> None:
        pass


def main() -> None:
    while line := sys.stdin.readline():
        result = gepa.optimize(
            adapter=Adapter(),
            reflection_lm=lambda prompt: ask(prompt=prompt),
            logger=Silent(),
            track_best_outputs=False,
            **json.loads(line),
        )
        print(json.dumps({"winner": result.best_candidate["instruction"]}), flush=True)


main()
