"""error-parity's optimal policy."""

from error_parity import RelaxedThresholdOptimizer

from benchmarks.peers.work import Arrays, Work


def policy(data: Arrays) -> Work:
    def run() -> RelaxedThresholdOptimizer:
        optimiser = RelaxedThresholdOptimizer(
            predictor=lambda score: score, constraint="equalized_odds", tolerance=0.0
        )
        return optimiser.fit(data["score"], data["label"], group=data["group"])

    def answer(fitted: RelaxedThresholdOptimizer) -> Arrays:
        return {"points": fitted.groupwise_roc_points, "error": fitted.cost()}

    return Work(run, answer)
