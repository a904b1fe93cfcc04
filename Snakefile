# fairgap: audit how a classifier treats groups of people.
#
# Every path is in the run's folder, results/NAME/. With no settings, NAME is `reference`.
#
#     snakemake --cores 4
#     snakemake --cores 4 --config experiment=NAME set="seed=7 data.n=20000"

from snakemake.utils import min_version

from fairgap.pipeline.opening import open_execution

min_version("9.27")

execution = open_execution(workflow, config)

if execution.is_sweep:

    include: "workflow/rules/sweep.smk"

else:

    include: "workflow/rules/fit.smk"
    include: "workflow/rules/measure.smk"


include: "workflow/rules/conclude.smk"


rule all:
    default_target: True
    input:
        execution.targets,


onstart:
    execution.begin()


onsuccess:
    execution.end()


onerror:
    execution.end()
