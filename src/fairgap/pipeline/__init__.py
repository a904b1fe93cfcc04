"""Running a study or a sweep as Snakemake steps in a folder."""
