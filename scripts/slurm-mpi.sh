#!/usr/bin/env bash
# Runs an experiment whose MPI runs span an allocation. Its tasks must be at least the config's most threads:
#
#   sbatch --nodes=4 --ntasks-per-node=32 scripts/slurm-mpi.sh CONFIG [FLAGS OF RUN]
#
# The runner stays on the first node, with the baselines, and starts each MPI run through the config's
# launcher. PARSEARCH names the program if it is not `parsearch` on the PATH. It must be built with
# `--features mpi`, and lie at the same path on every node.
#
#SBATCH --job-name=parsearch
#SBATCH --exclusive
#SBATCH --mem=0
set -euo pipefail
: "${SLURM_JOB_ID:?submit this with sbatch}"
exec "${PARSEARCH:-parsearch}" run "${@:?name a config}"
