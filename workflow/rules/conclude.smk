localrules:
    record_run,
    draw_figures,
    write_report,
    check_results,


rule record_run:
    """The resolved settings, package versions and input hash."""
    output:
        config=execution.file("config.yaml"),
        provenance=execution.file("provenance.json"),
        done=execution.stamp("record_run"),
    log:
        execution.log("record_run"),
    params:
        **execution.params("record_run"),
    run:
        execution.execute(rule, input, output, log)


RESULTS = {**execution.result_tables, "provenance": rules.record_run.output.provenance}

if execution.request.golden:

    localrules:
        compare_golden,

    rule compare_golden:
        """Compare the tables with the golden file. It never fails, so its record survives."""
        input:
            **RESULTS,
        output:
            golden=execution.file("golden.json"),
            done=execution.stamp("compare_golden"),
        log:
            execution.log("compare_golden"),
        params:
            **execution.params("compare_golden"),
        run:
            execution.execute(rule, input, output, log)

    RESULTS["golden"] = rules.compare_golden.output.golden


rule draw_figures:
    """Draw each figure that applies."""
    input:
        **RESULTS,
    output:
        made=execution.made("draw_figures"),
        done=execution.stamp("draw_figures"),
    log:
        execution.log("draw_figures"),
    params:
        **execution.params("draw_figures"),
    run:
        execution.execute(rule, input, output, log)


rule write_report:
    """The self-contained page, and the summary for the terminal."""
    input:
        **RESULTS,
        figures=rules.draw_figures.output.done,
    output:
        page=report(execution.file("report.html"), category="Report"),
        text=execution.file("summary.txt"),
        done=execution.stamp("write_report"),
    log:
        execution.log("write_report"),
    params:
        **execution.params("write_report"),
    run:
        execution.execute(rule, input, output, log)


rule check_results:
    """Fail on a golden mismatch, or on a gate that is not proven."""
    input:
        **RESULTS,
        page=rules.write_report.output.page,
    output:
        done=execution.stamp("check_results"),
    log:
        execution.log("check_results"),
    params:
        **execution.params("check_results"),
    run:
        execution.execute(rule, input, output, log)
