# A rule for each that the steps name. `snakemake --list-rules` lists them.
for step in wiring.rules:

    rule:
        name:
            step
        input:
            **wiring.input(step),
        output:
            **wiring.output(step),
        log:
            wiring.path(wiring.rules[step].log),
        priority: wiring.priority(step)
        localrule: wiring.is_local(step)
        resources:
            **wiring.resources,
        params:
            **wiring.params(step),
        run:
            wiring.execution.execute(params.step, input)
