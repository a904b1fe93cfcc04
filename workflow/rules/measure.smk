# All that it takes to know every approach's decisions.
DECISIONS = {
    "people": rules.prepare_data.output.people,
    "split": rules.split_rows.output.split,
    "scores": rules.score_rows.output.scores,
    "policies": rules.fit_policies.output.cut_offs,
}


rule measure_groups:
    """Counts, rates, gaps and verdicts."""
    input:
        **DECISIONS,
        truth=rules.integrate_truth.output.truth,
        models=expand(rules.train_model.output.model, model=session.config.models),
    output:
        **session.tables(
            "counts", "totals", "rates", "gaps", "ratios", "contrasts", "strata", "notes"
        ),
        done=session.stamp("measure_groups"),
    log:
        session.log("measure_groups"),
    resources:
        **session.resources,
    params:
        **session.params("measure_groups"),
    run:
        session.execute(rule, input, output, log)


rule measure_scores:
    """AUC, Brier score and calibration in each group."""
    input:
        **DECISIONS,
        calibrators=rules.fit_policies.output.calibrators,
    output:
        **session.tables("score_metrics", "calibration", "calibration_tests"),
        done=session.stamp("measure_scores"),
    log:
        session.log("measure_scores"),
    resources:
        **session.resources,
    params:
        **session.params("measure_scores"),
    run:
        session.execute(rule, input, output, log)


rule sweep_thresholds:
    """Accuracy and the gaps over a grid, and exact counts at every threshold."""
    input:
        **DECISIONS,
    output:
        **session.tables("thresholds", "curve"),
        done=session.stamp("sweep_thresholds"),
    log:
        session.log("sweep_thresholds"),
    resources:
        **session.resources,
    params:
        **session.params("sweep_thresholds"),
    run:
        session.execute(rule, input, output, log)


rule bootstrap_rates:
    """Percentile limits of every rate."""
    input:
        **DECISIONS,
    output:
        **session.tables("bootstrap"),
        done=session.stamp("bootstrap_rates"),
    log:
        session.log("bootstrap_rates"),
    resources:
        **session.resources,
    params:
        **session.params("bootstrap_rates"),
    run:
        session.execute(rule, input, output, log)


rule compare_mitigations:
    """Judge every approach on the same test rows."""
    input:
        **DECISIONS,
        truth=rules.integrate_truth.output.truth,
    output:
        **session.tables("mitigations"),
        done=session.stamp("compare_mitigations"),
    log:
        session.log("compare_mitigations"),
    resources:
        **session.resources,
    params:
        **session.params("compare_mitigations"),
    run:
        session.execute(rule, input, output, log)


rule trace_frontier:
    """Cost and accuracy against the gap as the tolerance moves."""
    input:
        **DECISIONS,
    output:
        **session.tables("frontier"),
        done=session.stamp("trace_frontier"),
    log:
        session.log("trace_frontier"),
    resources:
        **session.resources,
    params:
        **session.params("trace_frontier"),
    run:
        session.execute(rule, input, output, log)


rule find_pockets:
    """Search the training rows' errors, and confirm on the test rows."""
    input:
        **DECISIONS,
    output:
        **session.tables(
            "pockets",
            "pocket_search",
            "declared_pockets",
            "error_map",
            "declared_map",
            "confident_errors",
        ),
        done=session.stamp("find_pockets"),
    log:
        session.log("find_pockets"),
    resources:
        **session.resources,
    params:
        **session.params("find_pockets"),
    run:
        session.execute(rule, input, output, log)
