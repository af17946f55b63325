#!/usr/bin/env bash
# Runs one shard of an experiment per array task, each on a node of its own:
#
#   sbatch --array=1-8 scripts/slurm-array.sh CONFIG [FLAGS OF RUN]
#   parsearch summarize results/NAME/shard-* --out results/NAME
#
# To resume some shards only, say how many there are: SHARDS=8 sbatch --array=3,7 ...
# PARSEARCH names the program if it is not `parsearch` on the PATH.
#
#SBATCH --job-name=parsearch
#SBATCH --nodes=1
#SBATCH --exclusive
#SBATCH --mem=0
set -euo pipefail
index=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=1-N}
if [[ -z ${SHARDS:-} && $SLURM_ARRAY_TASK_COUNT != "$SLURM_ARRAY_TASK_MAX" ]]; then
    echo "error: the array is not 1-N, so set SHARDS to the number of shards" >&2
    exit 2
fi
exec "${PARSEARCH:-parsearch}" run "${@:?name a config}" --shard "$index/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}"
