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
        models=expand(rules.train_model.output.model, model=execution.config.models),
    output:
        **execution.tables(
            "counts", "totals", "rates", "gaps", "ratios", "contrasts", "strata", "notes"
        ),
        done=execution.stamp("measure_groups"),
    log:
        execution.log("measure_groups"),
    resources:
        **execution.resources,
    params:
        **execution.params("measure_groups"),
    run:
        execution.execute(rule, input, output, log)


rule measure_scores:
    """AUC, Brier score and calibration in each group."""
    input:
        **DECISIONS,
        calibrators=rules.fit_policies.output.calibrators,
    output:
        **execution.tables("score_metrics", "calibration", "calibration_tests"),
        done=execution.stamp("measure_scores"),
    log:
        execution.log("measure_scores"),
    resources:
        **execution.resources,
    params:
        **execution.params("measure_scores"),
    run:
        execution.execute(rule, input, output, log)


rule sweep_thresholds:
    """Accuracy and the gaps over a grid, and exact counts at every threshold."""
    input:
        **DECISIONS,
    output:
        **execution.tables("thresholds", "curve"),
        done=execution.stamp("sweep_thresholds"),
    log:
        execution.log("sweep_thresholds"),
    resources:
        **execution.resources,
    params:
        **execution.params("sweep_thresholds"),
    run:
        execution.execute(rule, input, output, log)


rule bootstrap_rates:
    """Percentile limits of every rate."""
    input:
        **DECISIONS,
    output:
        **execution.tables("bootstrap"),
        done=execution.stamp("bootstrap_rates"),
    log:
        execution.log("bootstrap_rates"),
    resources:
        **execution.resources,
    params:
        **execution.params("bootstrap_rates"),
    run:
        execution.execute(rule, input, output, log)


rule compare_mitigations:
    """Judge every approach on the same test rows."""
    input:
        **DECISIONS,
        truth=rules.integrate_truth.output.truth,
    output:
        **execution.tables("mitigations"),
        done=execution.stamp("compare_mitigations"),
    log:
        execution.log("compare_mitigations"),
    resources:
        **execution.resources,
    params:
        **execution.params("compare_mitigations"),
    run:
        execution.execute(rule, input, output, log)


rule trace_frontier:
    """Cost and accuracy against the gap as the tolerance moves."""
    input:
        **DECISIONS,
    output:
        **execution.tables("frontier"),
        done=execution.stamp("trace_frontier"),
    log:
        execution.log("trace_frontier"),
    resources:
        **execution.resources,
    params:
        **execution.params("trace_frontier"),
    run:
        execution.execute(rule, input, output, log)


rule find_pockets:
    """Search the training rows' errors, and confirm on the test rows."""
    input:
        **DECISIONS,
    output:
        **execution.tables(
            "pockets",
            "pocket_search",
            "declared_pockets",
            "error_map",
            "declared_map",
            "confident_errors",
        ),
        done=execution.stamp("find_pockets"),
    log:
        execution.log("find_pockets"),
    resources:
        **execution.resources,
    params:
        **execution.params("find_pockets"),
    run:
        execution.execute(rule, input, output, log)
