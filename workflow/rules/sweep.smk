from fairgap.study.columns import SWEPT_TABLES


localrules:
    collect_cells,
    summarise_sweep,


rule run_batch:
    """Compute some cells in one process, and keep their result tables."""
    output:
        cells=session.path("batches/{batch}/cells.json"),
    log:
        session.path("batches/{batch}/batch.log"),
    resources:
        **session.resources,
    run:
        session.execute_batch(wildcards.batch, log)


rule collect_cells:
    """Gather the tables of all cells, from old batches and new."""
    input:
        batches=expand(rules.run_batch.output.cells, batch=session.batches),
    output:
        **session.tables("cells", *SWEPT_TABLES),
        done=session.stamp("collect_cells"),
    log:
        session.log("collect_cells"),
    params:
        **session.params("collect_cells"),
    run:
        session.execute(rule, input, output, log)


rule summarise_sweep:
    """Score estimates, intervals, verdicts and mitigations against the truth."""
    input:
        **rules.collect_cells.output,
    output:
        **session.tables("summary", "planning"),
        done=session.stamp("summarise_sweep"),
    log:
        session.log("summarise_sweep"),
    params:
        **session.params("summarise_sweep"),
    run:
        session.execute(rule, input, output, log)
