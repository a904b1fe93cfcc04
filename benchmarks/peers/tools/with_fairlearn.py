"""fairlearn's MetricFrame, with its own bootstrap."""

from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from sklearn.metrics import accuracy_score, precision_score

from benchmarks.peers.work import METRICS, QUANTILES, Arrays, Work, decided

_FUNCTIONS = {
    "selection_rate": selection_rate,
    "tpr": true_positive_rate,
    "fpr": false_positive_rate,
    "ppv": precision_score,
    "accuracy": accuracy_score,
}


def rates(data: Arrays, replicates: int) -> Work:
    def run() -> Arrays:
        label, decision, group = decided(data)
        found = MetricFrame(
            metrics={name: _FUNCTIONS[name] for name in METRICS},
            y_true=label,
            y_pred=decision,
            sensitive_features=group,
            n_boot=replicates,
            ci_quantiles=list(QUANTILES),
            random_state=0,
        )
        low, high = (limit.to_numpy(float) for limit in found.by_group_ci)
        return {"value": found.by_group.to_numpy(float), "low": low, "high": high}

    return Work(run, dict)
