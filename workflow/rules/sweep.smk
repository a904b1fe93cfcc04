from fairgap.study.columns import SWEPT_TABLES


localrules:
    collect_cells,
    summarise_sweep,


rule run_batch:
    """Compute some cells in one process, and keep their result tables."""
    output:
        cells=execution.path("batches/{batch}/cells.json"),
    log:
        execution.path("batches/{batch}/batch.log"),
    resources:
        **execution.resources,
    run:
        execution.execute_batch(wildcards.batch, log)


rule collect_cells:
    """Gather the tables of all cells, from old batches and new."""
    input:
        batches=expand(rules.run_batch.output.cells, batch=execution.batches),
    output:
        **execution.tables("cells", *SWEPT_TABLES),
        done=execution.stamp("collect_cells"),
    log:
        execution.log("collect_cells"),
    params:
        **execution.params("collect_cells"),
    run:
        execution.execute(rule, input, output, log)


rule summarise_sweep:
    """Score estimates, intervals, verdicts and mitigations against the truth."""
    input:
        **rules.collect_cells.output,
    output:
        **execution.tables("summary", "planning"),
        done=execution.stamp("summarise_sweep"),
    log:
        execution.log("summarise_sweep"),
    params:
        **execution.params("summarise_sweep"),
    run:
        execution.execute(rule, input, output, log)
