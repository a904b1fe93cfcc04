#!/usr/bin/env bash
# Install fairgap into a new environment outside the checkout, and use it from there.
#
#   scripts/check-install.sh wheel|git [newest|lowest]
#
# "newest" leaves out the pins, and "lowest" takes each declared lower bound. PYTHON chooses the interpreter.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

"${PYTHON:-python3}" -m venv env
case "${1:-}" in
wheel)
    env/bin/pip wheel --quiet --no-deps --wheel-dir dist "$project"
    source=$(echo dist/*.whl)
    ;;
git) source="git+file://$project" ;;
*) echo "usage: $0 wheel|git [newest|lowest]" >&2 && exit 2 ;;
esac
pins=(--constraint "$project/requirements.txt")
[ "${2:-}" = newest ] && pins=(--upgrade)
if [ "${2:-}" = lowest ]; then
    sed -n '/^dependencies/,/^]/s/ *"\(.*\)>=\(.*\)",.*/\1==\2/p' "$project/pyproject.toml" >lowest.txt
    pins=(--requirement lowest.txt)
fi
env/bin/pip install --quiet "${pins[@]}" "$source"

env/bin/fairgap run >study.txt
grep -q '"passed": true' <(head -n 2 results/reference/golden.json)
env/bin/fairgap audit "$project/examples/loans.csv" --group sex --label repaid \
    --score score --threshold 600 --out audit >audit.txt
env/bin/fairgap apply audit/policies/equal_opportunity.json "$project/examples/loans.csv" --out decided.xlsx >applied.txt
env/bin/fairgap apply audit/policies/equal_opportunity.json decided.xlsx --out decided.parquet >applied.txt
env/bin/fairgap audit decided.parquet --group sex --decision decision --out decided >audit.txt
env/bin/fairgap run seed=1,2 --out sweep >sweep.txt
cp -r "$project/examples" .
env/bin/snakemake --snakefile examples/Snakefile --cores 2 --force-use-threads 2>modules.txt
test -s audit/report.html -a -s sweep/report.html -a -s results/splits/report.html
(cd examples/paper && ../../env/bin/fairgap run experiment=mine >mine.txt)
grep -q "Massaging method" examples/paper/results/mine/report.html
echo "$(env/bin/python --version), from $1${2:+ with the $2 dependencies}: the golden check passes."
