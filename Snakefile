# fairgap: audit how a classifier treats groups of people.
#
# Every path is in the run's folder: `out`, or results/NAME/. With no settings, NAME is `reference`.
#
#     snakemake --cores 4
#     snakemake --cores 4 results/reference/figures/thresholds.png
#     snakemake --cores 4 --config experiment=NAME set="seed=7 data.n=20000"
#     snakemake --cores 4 --configfile settings.yaml

from snakemake.utils import min_version

from fairgap.pipeline.wiring import open_workflow

min_version("9.27")

wiring = open_workflow(workflow, config)


# The first rule, and so the default target unless a workflow that imports it has its own.
rule all:
    input:
        wiring.targets,


include: "workflow/rules/steps.smk"


if wiring.execution.sweep:

    include: "workflow/rules/sweep.smk"

else:

    include: "workflow/rules/policies.smk"


onstart:
    wiring.execution.begin()


onsuccess:
    wiring.end()


onerror:
    wiring.end()
