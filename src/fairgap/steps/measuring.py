"""The tables that follow from each approach's counts: rates, gaps, ratios and their like."""

from collections.abc import Iterator

import numpy as np

from fairgap.config.schema import Config
from fairgap.data.ordering import canonical_order
from fairgap.measure.bootstrap import Resampler, bootstrap_table, row_replicates
from fairgap.measure.contrasts import contrasts_table, reference_group
from fairgap.measure.counts import Counts, counts_table, totals_table
from fairgap.measure.gap_table import gaps_table
from fairgap.measure.metrics import metric_rows
from fairgap.measure.rates import rates_table
from fairgap.measure.ratios import ratios_table
from fairgap.measure.strata import strata_tables, stratum_ratios_table
from fairgap.steps import rows
from fairgap.steps.counting import cell_draws, found_blanks, recorded_tallies, tallies
from fairgap.steps.deciding import decisions
from fairgap.steps.declaring import Declare, table
from fairgap.steps.graph import Inputs, Step, step
from fairgap.steps.truth import truths
from fairgap.tables import Array, Table, stack

_RULE = "measure_groups"
_GROUP = "approach attribute group"
_CELLS = "tp fp fn tn rows selected unlabelled"
_RATIOS = {
    "text": f"{_GROUP} outcome against unselected_against?",
    "number": "rate impact_ratio low high p_value shortfall share unselected_rate? "
    "unselected_impact_ratio? unselected_low? unselected_high? unselected_p_value? "
    "unselected_shortfall?",
    "count": "rows people selected",
    "flag": "below_four_fifths proven_below excluded unselected_below_four_fifths? "
    "unselected_proven_below?",
}


@table(
    _RULE,
    keys="attribute group",
    columns={
        "text": "attribute group",
        "count": "rows selected unlabelled unlabelled_selected left_out",
        "flag": "uneven_unlabelled uneven_left_out",
    },
    reads=[rows.data, decisions, found_blanks],
    of_all="uneven_*",
    settings="",
    swept=False,
)
def blanks(config: Config, inputs: Inputs) -> Table:
    """Of each group's `rows`, those with no label and those `left_out` for a blank, and whether
    they fall more unevenly than chance allows."""
    return stack(
        own.table(name, inputs[rows.data].attribute(name).groups)
        for (approach, name), own in inputs[found_blanks].items()
        if approach == inputs[decisions].audited.name
    )


@table(
    _RULE,
    keys=_GROUP,
    columns={"text": _GROUP, "count": f"{_CELLS} people"},
    reads=[tallies],
    settings="",
)
def counts(config: Config, inputs: Inputs) -> Table:
    """Each group's confusion matrix."""
    return stack(map(counts_table, inputs[tallies]))


@table(
    _RULE,
    keys="approach attribute",
    columns={"text": "approach attribute", "count": f"{_CELLS} unknown unknown_selected"},
    of_all="unknown unknown_selected",
    reads=[tallies],
    settings="",
)
def totals(config: Config, inputs: Inputs) -> Table:
    """Everyone's confusion matrix, and how many of them have no known group."""
    return stack(map(totals_table, inputs[tallies]))


def _rates_of(counted: Step[list[Counts]]) -> Declare:
    columns = {
        "text": f"{_GROUP} metric",
        "number": "value low high effective_size truth? truth_error?",
        "count": "numerator denominator people",
    }
    settings = "audit.confidence audit.metrics"
    return table(
        _RULE, keys=f"{_GROUP} metric", columns=columns, reads=[counted, truths], settings=settings
    )


def _rates(config: Config, inputs: Inputs, counted: list[Counts]) -> Table:
    tables = []
    for counts in counted:
        truth = inputs[truths].get(counts.attribute)
        tables.append(rates_table(counts, config.audit.alpha, truth))
        if config.audit.metrics:
            tables.append(metric_rows(counts, config.audit, truth))
    return stack(tables)


@_rates_of(tallies)
def rates(config: Config, inputs: Inputs) -> Table:
    """Each group's rates, and your own metrics, with their intervals. A `truth` that is from a
    draw has its standard error."""
    return _rates(config, inputs, inputs[tallies])


@_rates_of(recorded_tallies)
def recorded_rates(config: Config, inputs: Inputs) -> Table:
    """With a true label, the same on the recorded one. `truth` is still by the true label."""
    return _rates(config, inputs, inputs[recorded_tallies])


def _gaps_of(counted: Step[list[Counts]]) -> Declare:
    return table(
        _RULE,
        keys="approach attribute criterion",
        columns={
            "text": "approach attribute criterion verdict reason metric highest lowest smallest "
            "flaw planned_for verdict_truth?",
            "number": "value low high tolerance highest_rate highest_people lowest_rate "
            "lowest_people smallest_size ratio ratio_low ratio_high rows_needed "
            "rows_needed_as_seen truth? ratio_truth? truth_error?",
            "count": "people rows",
            "flag": "degenerate may_be_blanks alarm",
        },
        reads=[counted, truths],
        settings="audit",
        of_all="verdict reason flaw degenerate may_be_blanks alarm",
    )


def _gaps(config: Config, inputs: Inputs, counted: list[Counts]) -> Table:
    return stack(
        gaps_table(c, config.audit, len(counted), inputs[truths].get(c.attribute)) for c in counted
    )


@_gaps_of(tallies)
def gaps(config: Config, inputs: Inputs) -> Table:
    """Each criterion's gap, from the `highest` group's rate to the `lowest`, with its interval, its
    verdict and the `reason` for any but `within`. `ratio` is demographic parity's, of the good
    outcome. `degenerate` and its `flaw` are of the rule, a gap of which may still exceed.
    `may_be_blanks` marks a gap that exceeds, yet that uneven blanks could wholly explain, and
    `alarm` one that exceeds even allowing for the number of attributes. `rows_needed` gives an 80%
    chance of a verdict on what it is `planned_for`."""
    return _gaps(config, inputs, inputs[tallies])


@_gaps_of(recorded_tallies)
def recorded_gaps(config: Config, inputs: Inputs) -> Table:
    """With a true label, what an audit of the same decisions says on the recorded one. `truth` is
    still by the true label."""
    return _gaps(config, inputs, inputs[recorded_tallies])


@table(
    _RULE,
    keys=_GROUP,
    columns=_RATIOS,
    reads=[tallies],
    settings="audit",
)
def ratios(config: Config, inputs: Inputs) -> Table:
    """Each group's `rate` of the good `outcome` over the best-treated group's, and the four-fifths
    test. `p_value` is Fisher's, two-sided, against equal rates. `shortfall` is how many people more
    would reach the best rate. With `selected_is` unset, the other reading is in
    `unselected_...`."""
    return stack(ratios_table(counted, config.audit) for counted in inputs[tallies])


@table(
    _RULE,
    keys=f"{_GROUP} metric",
    columns={
        "text": f"{_GROUP} metric reference",
        "number": "difference low high ratio ratio_low ratio_high",
    },
    reads=[rows.data, tallies],
    settings="audit.confidence audit.reference",
)
def contrasts(config: Config, inputs: Inputs) -> Table:
    """Each group against the reference group."""
    people, named = inputs[rows.data], config.audit.reference
    return stack(
        contrasts_table(c, reference_group(a, people.weight, named.get(a.name)), config.audit.alpha)
        for c, a in zip(inputs[tallies], people.attributes, strict=True)
    )


@step(reads=[rows.data, decisions], settings="data audit.confidence audit.criteria")
def stratified(config: Config, inputs: Inputs) -> list[tuple[Table, Table]]:
    if inputs[rows.data].within is None:
        return []
    audited = inputs[decisions].audited
    people, chance = inputs[decisions].judged(audited)
    return [
        strata_tables(audited.name, people, attribute, chance, config.labelled, config.audit)
        for attribute in people.attributes
    ]


@table(
    _RULE,
    keys="approach attribute criterion kind stratum",
    columns={
        "text": "approach attribute criterion within kind stratum highest lowest overall_highest "
        "overall_lowest",
        "number": "value low high overall adjusted adjusted_low adjusted_high",
        "count": "people",
        "flag": "reverses",
    },
    reads=[stratified],
    settings="",
)
def strata(config: Config, inputs: Inputs) -> Table:
    """The gap in each stratum of `within`. The row of `kind` pooled has the adjusted gap, and
    `overall`, `adjusted` and `reverses` for the pair behind the overall gap."""
    return stack(own for own, _ in inputs[stratified])


@table(
    _RULE,
    keys="approach attribute criterion group other",
    columns={
        "text": "approach attribute criterion group other",
        "number": "overall adjusted low high",
    },
    reads=[stratified],
    settings="",
    swept=False,
)
def pooled_pairs(config: Config, inputs: Inputs) -> Table:
    """For the 40 largest groups, one's rate less the `other`'s: `overall`, and `adjusted` for
    `within`."""
    return stack(own for _, own in inputs[stratified])


@table(
    _RULE,
    keys="approach stratum attribute group",
    columns={**_RATIOS, "text": f"{_RATIOS['text']} within stratum"},
    reads=[rows.data, decisions],
    settings="audit",
)
def stratum_ratios(config: Config, inputs: Inputs) -> Table:
    """The `ratios` inside each stratum of `within`."""
    if inputs[rows.data].within is None:
        return {}
    audited = inputs[decisions].audited
    people, chance = inputs[decisions].judged(audited)
    return stack(
        stratum_ratios_table(audited.name, people, attribute, chance, config.audit)
        for attribute in people.attributes
    )


@table(
    "bootstrap_rates",
    keys=f"{_GROUP} metric",
    columns={"text": f"{_GROUP} metric", "number": "low high", "whole": "replicates"},
    reads=[rows.data, decisions, tallies, cell_draws],
    settings="seed bootstrap audit.confidence",
)
def bootstrap(config: Config, inputs: Inputs) -> Table:
    """Percentile limits of each rate, and the `replicates` in which it was defined."""
    count, seed, everyone = config.bootstrap.replicates, config.bootstrap_seed, inputs[rows.data]
    decided = inputs[decisions]
    # Where a row is not one person, resampling rows would not be resampling people.
    by_rows = (
        config.bootstrap.method == "rows" and everyone.counts is None and everyone.person is None
    )

    def replicates(counted: Counts) -> Iterator[Array]:
        if everyone.dependent and not by_rows:
            resampler, chances = Resampler(decided.held_out, count, seed), decided.compared.values()
            yield from map(
                resampler.counter(decided.held_out.attribute(counted.attribute)), chances
            )
            return
        for at, approach in enumerate(decided.approaches):
            if not by_rows or decided.judged(approach)[0].counts is not None:
                yield inputs[cell_draws].of(counted, at)
                continue
            people, chance = decided.judged(approach)
            order = canonical_order(people) if approach.given else np.arange(len(people))
            attribute = people.attribute(counted.attribute)[order]
            yield row_replicates(people.take(order), attribute, chance[order], count, seed)

    return stack(bootstrap_table(c, replicates(c), config.audit.alpha) for c in inputs[tallies])
