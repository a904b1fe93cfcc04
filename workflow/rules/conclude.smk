localrules:
    record_run,
    draw_figures,
    write_report,
    check_results,


rule record_run:
    """The resolved settings, package versions and input hash."""
    output:
        config=session.file("config.yaml"),
        provenance=session.file("provenance.json"),
        done=session.stamp("record_run"),
    log:
        session.log("record_run"),
    params:
        **session.params("record_run"),
    run:
        session.execute(rule, input, output, log)


RESULTS = {**session.result_tables, "provenance": rules.record_run.output.provenance}

if session.request.golden:

    localrules:
        compare_golden,

    rule compare_golden:
        """Compare the tables with the golden file. It never fails, so its record survives."""
        input:
            **RESULTS,
        output:
            golden=session.file("golden.json"),
            done=session.stamp("compare_golden"),
        log:
            session.log("compare_golden"),
        params:
            **session.params("compare_golden"),
        run:
            session.execute(rule, input, output, log)

    RESULTS["golden"] = rules.compare_golden.output.golden


rule draw_figures:
    """Draw each figure that applies."""
    input:
        **RESULTS,
    output:
        made=session.made("draw_figures"),
        done=session.stamp("draw_figures"),
    log:
        session.log("draw_figures"),
    params:
        **session.params("draw_figures"),
    run:
        session.execute(rule, input, output, log)


rule write_report:
    """The self-contained page, and the summary for the terminal."""
    input:
        **RESULTS,
        figures=rules.draw_figures.output.done,
    output:
        page=report(session.file("report.html"), category="Report"),
        text=session.file("summary.txt"),
        done=session.stamp("write_report"),
    log:
        session.log("write_report"),
    params:
        **session.params("write_report"),
    run:
        session.execute(rule, input, output, log)


rule check_results:
    """Fail on a golden mismatch, or on a gate that is not proven."""
    input:
        **RESULTS,
        page=rules.write_report.output.page,
    output:
        done=session.stamp("check_results"),
    log:
        session.log("check_results"),
    params:
        **session.params("check_results"),
    run:
        session.execute(rule, input, output, log)
