# conda env create -f environment.yml && conda activate fairgap && snakemake --cores 4
name: fairgap
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  # Snakemake is not on conda-forge, so pip installs everything, at the same pins as make.
  - pip:
      - --constraint requirements.txt
      - --editable .
