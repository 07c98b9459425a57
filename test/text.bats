#!/usr/bin/env bats
# Text tables, as people and programs save them.

load helpers

# reads TEXT EXPECTED: the file reads as the expected table.
reads() {
    printf '%b' "$1" >t.csv
    prints "$2" hslab cat t.csv
}

@test "separators, line ends, quotes, comments and titles give the clean file's table" {
    local clean='x\ty\tz\n0.25\t1\t-3\n0.5\t2\t0.001'
    reads 'x,y,z\n0.25,1,-3\n0.5,2,1e-3' "$clean"
    reads '\xef\xbb\xbfx,y,z\r\n0.25,1,-3\r\n\r\n0.5,2,1.0D-03\r\n,,\r\n' "$clean"
    reads 'x, y, z\r.25, +1, -3\r.5, 2, 1E-3\r' "$clean"
    reads 'sep=;\nx;y;z\n0,25;1;-3\n0,5;2;1,0E-03\n' "$clean"
    reads 'x\ty\tz\n0,25\t1\t-3\n0,5\t2\t0,001\n' "$clean"
    reads '  x   y  z\n 0.25 1 -3  # first\n 0.5  2 .001 \n' "$clean"
    reads '"x","y","z"\n"0.25","1","-3"\n"0.5","2","0.001"\n' "$clean"
    reads '# made by numpy\n# x y z\n2.5e-01 1.0e+00 -3.0e+00\n# skipped\n5e-01 2e+00 1e-03\n' "$clean"
    reads '# x, y, z\n0.25 1 -3\n0.5 2 0.001\n' "$clean"
    reads 'Probes of run 7\n\nx,y,z\n0.25,1,-3\n0.5,2,0.001\n' "$clean"
    reads 'Probes,,,\nx,y,z,\n0.25,1,-3,\n0.5,2,0.001,\n' "$clean"
}

@test "columns get the type that loses nothing" {
    reads 'a,b,c,d\n9007199254740993,18446744073709551615,007,\n-1,0,12,2\n' \
        'a\tb\tc\td\n9007199254740993\t18446744073709551615\t007\tnan\n-1\t0\t12\t2'
    reads 'a,b\n9007199254740993,1\nNA,2\n' 'a\tb\n9007199254740993\t1\nNA\t2'
    reads 'a,b\n#N/A,1\n2,3\n' 'a\tb\nnan\t1\n2\t3'
    reads ',a\n0,x\n' 'column1\ta\n0\tx'
    reads 'a,b\n' 'a\tb'
}

@test "points need no header, and X serves for x" {
    hslab gen amr -o m.h5
    probe() {
        printf '%b' "$1" >p.txt
        hslab route m.h5 --points p.txt | hslab cat --no-header
    }
    clean=$(probe 'x y z\n.1 .2 .3\n.5 .6 .7\n')
    prints "$clean" probe '.1 .2 .3\n.5 .6 .7\n'
    prints "$clean" probe 'X,Y,Z\n.1,.2,.3\n.5,.6,.7\n'
}

@test "what is ambiguous or damaged is an error with the line and the cause" {
    try() {
        printf '%b' "$2" >t.csv
        fails "t.csv: $1" hslab sort t.csv --key x
    }
    try "line 3: expected 2 values, as on other lines, but found 1" 'x,y\n1,2\n3\n4,5\n'
    try "line 1: expected 2 values, as on other lines, but found 1" '1\n2,3\n4,5\n'
    try "line 4: 'Total' in column 'x' is not a number" 'x,y\n1,2\n3,4\nTotal,6\n'
    try "line 2: '1,234' in column 'x' is not a number" 'x\ty\n1,234\t1\n5\t2\n'
    try "line 3: '1.234' in column 'x' is not a number with a decimal comma" 'x;y\n0,5;1\n1.234;2\n'
    try "line 2: '#DIV/0!' in column 'x' is not a number" 'x,y\n#DIV/0!,2\n3,4\n5,6\n'
    try "line 2: a quote is never closed" 'x,y\n1,"2\n3,4\n'
    try "the header has 'x' twice" 'x,x\n1,2\n'
    try "is UTF-16" '\xff\xfex\0\n\0'
}

@test "what cat prints reads back unchanged" {
    oracle tables make_printable t.h5
    hslab cat t.h5 >first.tsv
    hslab cat first.tsv | cmp - first.tsv
    hslab save first.tsv -o again.h5
    oracle tables check_printable again.h5
}

@test "names with spaces, quotes, colons, backticks and other letters work everywhere" {
    local file=$'a b\'s "µ": `true` $(true);.csv' column=$'it\'s "é": `a b`'
    printf '%s\n' "evt,x,y,z,\"${column//\"/\"\"}\"" 2,0.1,0.2,0.3,5 1,0.5,0.6,0.7,4 >"$file"
    hslab gen amr -o "$file.mesh"
    ranks 2 hslab route "$file.mesh" --points "$file" | ranks 2 hslab sort --key "$column:desc" -o "$file.h5"
    prints '5\n4' hslab cat "$file.h5" -f "$column" --no-header
    prints 5 hslab stats "$file.h5:/" --where "\`${column//\`/\`\`}\` > 4" --sum "$column" --no-header
    hslab group "$file.h5" --by "$column" --count | hslab plot -o "$file.svg"
    grep -qF "\"é\": \`a b\`" "$file.svg"
    oracle tables nest "$file.h5" "$column"
    HSLAB_IO=mpi ranks 2 hslab h5layout convert --to sqlite --process "$column" "$file.h5" -o "file:$file.set"
    prints 4 hslab cat "file:$file.set:/$column" --events 1 -f "$column" --no-header
    hslab gen sky --nside 4 -o "${file}[1].fits"
    hslab xspec "${file}[1].fits" | hslab plot -o "$file.png"
}

@test "positions in text with no header are its first columns, whichever are chosen" {
    printf '%s\n' '1 2 3 4' '5 6 7 8' >t.txt
    prints 'column4\n4' hslab cat t.txt --sphere 1,2,3,1 -f column4
    prints 'column4\tx\n4\t1\n8\t5' bash -c 'hslab sort t.txt -f column4,column1 --curve morton | hslab cat'
}
