#!/usr/bin/env bash
# An array job with one chunk each: task K writes the totals of chunk K to chunk-K.tsv.
#
# usage: chunks=$(hslab chunk MESH --max-blocks 8 | hslab info --chunks | tail -n +2 | wc -l)
#        sbatch --array=0-$((chunks - 1)) array.sh MESH
#        hslab stats chunk-*.tsv --sum count --sum sum_cell_mass      (afterwards)
#
#SBATCH --job-name=hslab-chunk
#SBATCH --ntasks=1
#SBATCH --time=10
set -euo pipefail

result=chunk-$SLURM_ARRAY_TASK_ID.tsv
hslab chunk "$1" --max-blocks 8 --chunk "$SLURM_ARRAY_TASK_ID" |
    hslab stats --count --sum cell_mass >"$result.partial"
mv "$result.partial" "$result"
