#!/usr/bin/env bash
# Every spectrum of many maps, in gangs of two ranks, and then their bandpowers.
#
# usage: sbatch gangs.sh OUTPUT MAP...
#
# Each gang holds a share of the maps, so make gangs large enough for that: a node is a good size.
#
#SBATCH --job-name=hslab-xspec
#SBATCH --ntasks=4
#SBATCH --cpus-per-task=1
#SBATCH --time=60
set -euo pipefail

ranks_in_gang=2
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

# With Open MPI, use --mpi=pmix.
srun --mpi=pmi2 -K --cpus-per-task="$SLURM_CPUS_PER_TASK" \
    hslab xspec "${@:2}" --gangs $((SLURM_NTASKS / ranks_in_gang)) |
    hslab bandpower --bin-width 8 -o "$1"
