"""The tables that follow from each approach's counts: rates, gaps, ratios and their like."""

from collections.abc import Iterator

from fairgap.config.schema import Config
from fairgap.measure.bootstrap import bootstrap_table, cell_replicates, row_replicates
from fairgap.measure.contrasts import contrasts_table, reference_group
from fairgap.measure.counts import Counts, counts_of, counts_table, tally, totals_table
from fairgap.measure.gaps import gaps_table
from fairgap.measure.rates import rates_table
from fairgap.measure.ratios import ratios_table
from fairgap.measure.strata import strata_table, stratum_ratios_table
from fairgap.steps import rows
from fairgap.steps.deciding import decisions
from fairgap.steps.declaring import table
from fairgap.steps.graph import Inputs, step
from fairgap.steps.truth import true_tally
from fairgap.tables import Array, Table, stack

_RULE = "measure_groups"
_GROUP = "approach attribute group"
_CELLS = "tp fp fn tn rows selected unlabelled"
_RATIOS = {
    "text": f"{_GROUP} outcome against unselected_against?",
    "number": "rate impact_ratio low high p_value shortfall share unselected_rate? "
    "unselected_impact_ratio? unselected_low? unselected_high? unselected_p_value? "
    "unselected_shortfall?",
    "count": "rows selected",
    "flag": "below_four_fifths proven_below excluded unselected_below_four_fifths? "
    "unselected_proven_below?",
}


@step(reads=[rows.data, decisions], settings="data")
def tallies(config: Config, inputs: Inputs) -> list[Counts]:
    """For each attribute, every approach's counts on the rows that judge it."""
    decided = inputs[decisions]
    judged = {approach.name: decided.judged(approach) for approach in decided.approaches}
    return [
        counts_of(
            attribute,
            {
                name: tally(people, people.attribute(attribute.name), chance)
                for name, (people, chance) in judged.items()
            },
            config.labelled,
        )
        for attribute in inputs[rows.data].attributes
    ]


@table(_RULE, keys=_GROUP, columns={"text": _GROUP, "count": _CELLS}, reads=[tallies], settings="")
def counts(config: Config, inputs: Inputs) -> Table:
    """Each group's confusion matrix."""
    return stack(map(counts_table, inputs[tallies]))


@table(
    _RULE,
    keys="approach attribute",
    columns={"text": "approach attribute", "count": f"{_CELLS} unknown unknown_selected"},
    reads=[tallies],
    settings="",
)
def totals(config: Config, inputs: Inputs) -> Table:
    """Everyone's confusion matrix, and how many of them have no known group."""
    return stack(map(totals_table, inputs[tallies]))


@table(
    _RULE,
    keys=f"{_GROUP} metric",
    columns={
        "text": f"{_GROUP} metric",
        "number": "value low high effective_size truth?",
        "count": "numerator denominator",
    },
    reads=[tallies, true_tally],
    settings="audit.confidence",
)
def rates(config: Config, inputs: Inputs) -> Table:
    """Each group's rates with their intervals."""
    return stack(rates_table(c, config.audit.alpha, inputs[true_tally]) for c in inputs[tallies])


@table(
    _RULE,
    keys="approach attribute criterion",
    columns={
        "text": "approach attribute criterion verdict metric highest lowest smallest",
        "number": "value low high tolerance highest_rate highest_people lowest_rate lowest_people "
        "smallest_size ratio ratio_low ratio_high rows_needed truth? ratio_truth?",
        "count": "people rows",
    },
    reads=[tallies, true_tally],
    settings="audit",
)
def gaps(config: Config, inputs: Inputs) -> Table:
    """Each criterion's gap, from the `highest` group's rate to the `lowest`, with its interval and
    verdict. `ratio` is demographic parity's."""
    return stack(gaps_table(c, config.audit, inputs[true_tally]) for c in inputs[tallies])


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
    reads=[rows.data, decisions],
    settings="data audit.confidence",
)
def strata(config: Config, inputs: Inputs) -> Table:
    """The gap in each stratum of `within`. The row of `kind` pooled has the adjusted gap, and
    `overall`, `adjusted` and `reverses` for the pair behind the overall gap."""
    if inputs[rows.data].within is None:
        return {}
    audited = inputs[decisions].audited
    people, chance = inputs[decisions].judged(audited)
    return stack(
        strata_table(audited.name, people, attribute, chance, config.labelled, config.audit.alpha)
        for attribute in people.attributes
    )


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
    reads=[rows.data, decisions, tallies],
    settings="seed bootstrap audit.confidence",
)
def bootstrap(config: Config, inputs: Inputs) -> Table:
    """Percentile limits of each rate, and the `replicates` in which it was defined."""
    count, seed, everyone = config.bootstrap.replicates, config.bootstrap_seed, inputs[rows.data]
    # Resampling aggregated rows would not be resampling people.
    by_rows = config.bootstrap.method == "rows" and (everyone.weight is None or everyone.survey)

    def replicates(counted: Counts) -> Iterator[Array]:
        if not by_rows:
            return cell_replicates(counted, count, seed)
        return (
            row_replicates(people, people.attribute(counted.attribute), chance, count, seed)
            for people, chance in map(inputs[decisions].judged, inputs[decisions].approaches)
        )

    return stack(bootstrap_table(c, replicates(c), config.audit.alpha) for c in inputs[tallies])
