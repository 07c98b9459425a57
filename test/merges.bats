#!/usr/bin/env bats
# A merge keeps all that its inputs mean, or is refused. Skims, and files that are united.

load helpers

THREE="timeout 120 ${MPIEXEC:-mpiexec} -n 3"

# bats test_tags=sanitize
@test "types, records, ragged columns, scalars, followers and row numbers survive a merge" {
    oracle merges check_flat
}

@test "they survive every layout, on three ranks" {
    needs_long_check
    oracle merges check_layouts "$THREE"
}

# bats test_tags=sanitize
@test "a skim by a table is the file that its events would have made" {
    oracle merges check_skims
}

# bats test_tags=sanitize
@test "an exposure is counted once, however its file is split and merged" {
    oracle merges check_exposure
}

# bats test_tags=sanitize
@test "files with different products of the same events are united" {
    oracle merges check_uniting
}

@test "skims and unions are the same on three ranks" {
    oracle merges check_skims "$THREE"
    oracle merges check_uniting "$THREE"
}

# bats test_tags=sanitize
@test "attributes that differ are listed, units are refused, and diff sees both" {
    oracle merges check_attributes
    oracle merges check_diff_of_types
}

# bats test_tags=sanitize
@test "a key takes its run from its table, or else from the events of its file" {
    oracle merges check_keys
}

# bats test_tags=sanitize
@test "row numbers that outgrow their type are widened" {
    oracle merges check_narrow_row_numbers
}

# bats test_tags=sanitize
@test "row numbers are kept in ranges, vectors, counts from 1 and declared columns" {
    oracle pointers check_conventions
}

# bats test_tags=sanitize
@test "numbers that may count within a file or within an event need --pointer" {
    oracle pointers check_doubts
    oracle pointers check_weak_evidence
}

# bats test_tags=sanitize
@test "row numbers follow tables of the file, and copies that a union drops" {
    oracle pointers check_copies
}

@test "row numbers are the same on three ranks" {
    oracle pointers check_conventions "$THREE"
    oracle pointers check_copies "$THREE"
}

# bats test_tags=sanitize
@test "keys may have other names, subruns may lead, and overlapping totals are refused" {
    oracle pointers check_other_keys
}

# bats test_tags=sanitize
@test "a table that is short, missing, doubled or could follow two others is named" {
    oracle merges check_broken_inputs
}

# bats test_tags=sanitize
@test "PyTables' indices are made anew" {
    oracle merges check_pytables_index
}

# bats test_tags=sanitize
@test "the NOvA events with a passing slice have 6,856 spills, 3,137 tracks and 26,547 slices" {
    needs_data
    files=("$DATA"/events/nova/sample_*.h5)
    hslab chunk "${files[@]}" --path /rec.training.cvnmaps --where 'hitfracx > 200' >cut.json
    hslab h5layout convert --to sharded "${files[@]}" --events-from cut.json -o skim.h5
    prints 6856 hslab stats skim.h5:/spill --count --no-header
    prints 3137 hslab stats skim.h5:/rec.me.trkkalman --count --no-header
    prints 26547 hslab stats skim.h5:/rec.training.cvnmaps --count --no-header
    hslab h5layout convert --to flat "${files[@]}" --events-from cut.json --whole spill -o skim.h5
    prints 9810 hslab stats skim.h5:/spill --count --no-header
    prints 3137 hslab stats skim.h5:/rec.me.trkkalman --count --no-header
}
