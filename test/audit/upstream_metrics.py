"""Prints what τ²-bench's own loader and metrics make of a results file.

Further arguments are for the packaged engine, which is installed without its dependencies:
the folders that have pandas and Pawl's bridge.
"""

import json
import sys
from pathlib import Path

file, *folders = sys.argv[1:]
if folders:
    sys.path.extend(folders)
    import pandas

    from pawl_bridge.tau2.engine import prepare

    prepare()
    sys.modules["pandas"] = pandas

from tau2.data_model.simulation import Results  # noqa: E402
from tau2.metrics.agent_metrics import compute_metrics  # noqa: E402

results = Results.load(Path(file))
metrics = compute_metrics(results)
found = {
    "mean_reward": metrics.avg_reward,
    "pass_hat_k": metrics.pass_hat_ks,
    "tasks": sorted(task.id for task in results.tasks),
    "messages": sum(len(simulation.messages) for simulation in results.simulations),
}
print(json.dumps(found))
