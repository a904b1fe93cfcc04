rule find_policy:
    """Lets a rule depend on one policy's file, which `write_policies` writes if it has the rows."""
    input:
        wiring.output("write_policies")["policies"],
    output:
        update(wiring.path("policies/{approach}.json")),
    log:
        wiring.path(".fairgap/find_policy/{approach}.log"),
    localrule: True
