rule find_policy:
    """Lets a rule depend on one policy's file, which `fit_policies` writes if it has the rows."""
    input:
        rules.fit_policies.output.policies,
    output:
        update(wiring.path("policies/{approach}.json")),
    log:
        wiring.path(".fairgap/find_policy/{approach}.log"),
    localrule: True
    run:
        wiring.require_policy(output[0])
