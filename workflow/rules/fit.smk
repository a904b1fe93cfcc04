rule prepare_data:
    """Generate the population, or read and clean the user's table."""
    output:
        people=session.file("data.parquet"),
        done=session.stamp("prepare_data"),
    log:
        session.log("prepare_data"),
    resources:
        **session.resources,
    params:
        **session.params("prepare_data"),
    run:
        session.execute(rule, input, output, log)


rule split_rows:
    """Hold out test rows and deal the rest into folds, stratified on group x label."""
    input:
        people=rules.prepare_data.output.people,
    output:
        **session.tables("split", "parts", "composition"),
        done=session.stamp("split_rows"),
    log:
        session.log("split_rows"),
    resources:
        **session.resources,
    params:
        **session.params("split_rows"),
    run:
        session.execute(rule, input, output, log)


rule train_model:
    """Train one model, and score its training rows out of fold."""
    input:
        people=rules.prepare_data.output.people,
        split=rules.split_rows.output.split,
    output:
        model=session.file("models/{model}.pickle"),
        done=session.stamp("train_model", "-{model}"),
    log:
        session.log("train_model-{model}"),
    resources:
        **session.resources,
    params:
        **session.params("train_model"),
    run:
        session.execute(rule, input, output, log)


rule score_rows:
    """Score the test rows with every model."""
    input:
        people=rules.prepare_data.output.people,
        split=rules.split_rows.output.split,
        models=expand(rules.train_model.output.model, model=session.config.models),
    output:
        **session.tables("scores", "coefficients"),
        done=session.stamp("score_rows"),
    log:
        session.log("score_rows"),
    resources:
        **session.resources,
    params:
        **session.params("score_rows"),
    run:
        session.execute(rule, input, output, log)


rule fit_policies:
    """Fit each approach's cut-offs on the training rows."""
    input:
        people=rules.prepare_data.output.people,
        split=rules.split_rows.output.split,
        scores=rules.score_rows.output.scores,
    output:
        **session.tables("cut_offs", "calibrators"),
        made=session.made("fit_policies"),
        done=session.stamp("fit_policies"),
    log:
        session.log("fit_policies"),
    resources:
        **session.resources,
    params:
        **session.params("fit_policies"),
    run:
        session.execute(rule, input, output, log)


rule integrate_truth:
    """Each rule's true counts, where the population is known."""
    input:
        people=rules.prepare_data.output.people,
        models=expand(rules.train_model.output.model, model=session.config.models),
        policies=rules.fit_policies.output.cut_offs,
    output:
        **session.tables("truth"),
        done=session.stamp("integrate_truth"),
    log:
        session.log("integrate_truth"),
    resources:
        **session.resources,
    params:
        **session.params("integrate_truth"),
    run:
        session.execute(rule, input, output, log)
