rule prepare_data:
    """Generate the population, or read and clean the user's table."""
    output:
        people=execution.file("data.parquet"),
        done=execution.stamp("prepare_data"),
    log:
        execution.log("prepare_data"),
    resources:
        **execution.resources,
    params:
        **execution.params("prepare_data"),
    run:
        execution.execute(rule, input, output, log)


rule split_rows:
    """Hold out test rows and deal the rest into folds, stratified on group x label."""
    input:
        people=rules.prepare_data.output.people,
    output:
        **execution.tables("split", "parts", "composition"),
        done=execution.stamp("split_rows"),
    log:
        execution.log("split_rows"),
    resources:
        **execution.resources,
    params:
        **execution.params("split_rows"),
    run:
        execution.execute(rule, input, output, log)


rule train_model:
    """Train one model, and score its training rows out of fold."""
    input:
        people=rules.prepare_data.output.people,
        split=rules.split_rows.output.split,
    output:
        model=execution.file("models/{model}.pickle"),
        done=execution.stamp("train_model", "-{model}"),
    log:
        execution.log("train_model-{model}"),
    resources:
        **execution.resources,
    params:
        **execution.params("train_model"),
    run:
        execution.execute(rule, input, output, log)


rule score_rows:
    """Score the test rows with every model."""
    input:
        people=rules.prepare_data.output.people,
        split=rules.split_rows.output.split,
        models=expand(rules.train_model.output.model, model=execution.config.models),
    output:
        **execution.tables("scores", "coefficients"),
        done=execution.stamp("score_rows"),
    log:
        execution.log("score_rows"),
    resources:
        **execution.resources,
    params:
        **execution.params("score_rows"),
    run:
        execution.execute(rule, input, output, log)


rule fit_policies:
    """Fit each approach's cut-offs on the training rows."""
    input:
        people=rules.prepare_data.output.people,
        split=rules.split_rows.output.split,
        scores=rules.score_rows.output.scores,
    output:
        **execution.tables("cut_offs", "calibrators"),
        made=execution.made("fit_policies"),
        done=execution.stamp("fit_policies"),
    log:
        execution.log("fit_policies"),
    resources:
        **execution.resources,
    params:
        **execution.params("fit_policies"),
    run:
        execution.execute(rule, input, output, log)


rule integrate_truth:
    """Each rule's true counts, where the population is known."""
    input:
        people=rules.prepare_data.output.people,
        models=expand(rules.train_model.output.model, model=execution.config.models),
        policies=rules.fit_policies.output.cut_offs,
    output:
        **execution.tables("truth"),
        done=execution.stamp("integrate_truth"),
    log:
        execution.log("integrate_truth"),
    resources:
        **execution.resources,
    params:
        **execution.params("integrate_truth"),
    run:
        execution.execute(rule, input, output, log)
