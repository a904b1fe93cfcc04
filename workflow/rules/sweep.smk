rule run_batch:
    """Compute one share of the planned cells in a process of its own."""
    input:
        wiring.output("plan_cells")["plan"],
    output:
        wiring.path("batches/jobs/{job}.done"),
    log:
        wiring.path("batches/jobs/{job}.log"),
    resources:
        **wiring.resources,
    run:
        wiring.run_batch(wildcards.job, log[0])
