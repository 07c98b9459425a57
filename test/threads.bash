# For the tests of threads.

# same_in_threads OUTPUT TOOL ARGUMENT...: a tool writes the same file in 1, 2 and 5 threads. The
# number is not an option here, which would be in each history.
same_in_threads() {
    local threads
    for threads in 1 2 5; do
        OMP_NUM_THREADS=$threads hslab "${@:2}" -q -o "$1"
        cp "$1" "$threads-$1"
        rm "$1"
    done
    cmp "1-$1" "2-$1"
    cmp "1-$1" "5-$1"
    mv "5-$1" "$1"
}
