#!/usr/bin/env bash
# A piped analysis: probe a simulation at a list of points, densest last.
#
# usage: sbatch pipeline.sh MESH POINTS OUTPUT
#
#SBATCH --job-name=hslab-probe
#SBATCH --ntasks=3
#SBATCH --time=30
set -euo pipefail

# Scratch files go where every node sees them. The current directory is the default.
export HSLAB_SCRATCH=${HSLAB_SCRATCH:-$PWD}

# A pipe's stages run at once, so they have to share the cores (--overlap), or they can deadlock.
# Only the first rank reads the manifest (-i0), and one killed rank ends the step (-K).
# With Open MPI, use --mpi=pmix.
stage() {
    srun --mpi=pmi2 --overlap -i0 -K hslab "$@"
}

hslab chunk "$1" -f Density |
    stage ghost --width 1 |
    stage route --points "$2" --sample linear |
    stage sort --key Density -o "$3"
