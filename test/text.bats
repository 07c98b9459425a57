#!/usr/bin/env bats
# Text tables, as people and programs save them.

# bats file_tags=sanitize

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
    reads 'a,b\n9007199254740993,1\nNA,2\n' 'a\tb\n9007199254740993\t1\nnan\t2'
    reads 'a,b\n#N/A,1\n2,3\n' 'a\tb\nnan\t1\n2\t3'
    reads ',a\n0,x\n' 'column1\ta\n0\tx'
    reads 'a,b\n' 'a\tb'
    reads 'id\n123456789012345678901234\n123456789012345678901235\n' \
        'id\n123456789012345678901234\n123456789012345678901235'
    reads 'm\n1989000000000000000000000000000000\n2.5\n' 'm\n1.989e+33\n2.5'
    reads 'a,b\n-9223372036854775808,-9223372036854775808\n,1\n' \
        'a\tb\n-9.223372036854776e+18\t-9223372036854775808\nnan\t1'
    reads 'a,b\nTrue,NA\nFALSE,UK\nNA,\n' 'a\tb\ntrue\t"NA"\nfalse\tUK\nnan\t'
}

@test "ids stay exact beside nulls" {
    printf 'id,parallax\n1577134800018226901,1.5\nnull,null\n999,2.5\n' >g.csv
    prints '2\t1577134800018226901' hslab stats g.csv --mean parallax --max id --no-header
    prints 1 hslab stats g.csv --where 'id == 1577134800018226901' --count --no-header
    prints '999\n1577134800018226901\nnan' bash -c 'hslab sort g.csv -k id | hslab cat -f id --no-header'
}

@test "no row is taken for a header, a title or a comment" {
    reads '1,NA,3\n2,5,6\n' 'column1\tcolumn2\tcolumn3\n1\tnan\t3\n2\t5\t6'
    reads 'id,tags\n1,a;b\n2,c;d\n3,e;f\n' 'id\ttags\n1\ta;b\n2\tc;d\n3\te;f'
    reads 'name,b\nfoo,NA,\nbar,4,\nbaz,5,\n' 'name\tb\nfoo\tnan\nbar\t4\nbaz\t5'
    reads 'v\n1.5\n""\n2.5\n' 'v\n1.5\nnan\n2.5'
    reads 'a,b\n1,2\n,\n3,4\n' 'a\tb\n1\t2\nnan\tnan\n3\t4'
    reads 'a,b\n1,2\n#3,4\n# see, also\n5,6\n' 'a\tb\n1\t2\n5\t6'
    reads 'city\nNew York\nLos Angeles\n' 'city\n"New York"\n"Los Angeles"'
    reads 'star1,1,2\nstar2,3,4\n' 'column1\tcolumn2\tcolumn3\nstar1\t1\t2\nstar2\t3\t4'
}

# settles TEXT ERROR EXPECTED OPTION...: the file is refused, and reads as expected with the options.
settles() {
    printf '%b' "$1" >t.csv
    fails "t.csv: $2" hslab cat t.csv
    prints "$3" hslab cat t.csv "${@:4}"
}

@test "what the rule cannot tell is refused, and an option settles it" {
    local doubt='line 1 could be the header or a row; give --header yes, no or LINE'
    settles 'site,2019,2020\nA,1.5,2\n' "$doubt" 'site\t"2019"\t"2020"\nA\t1.5\t2' --header yes
    settles ',0,1\n0,0.1,0.2\n' "$doubt" 'column1\t"0"\t"1"\n0\t0.1\t0.2' --header yes
    settles '2020,2019,site\n1,2,A\n' "$doubt" '1\t2\tA' --header yes --no-header
    settles 'gene,24,6\nA,1.5,2.5\n' "$doubt" 'A\t1.5\t2.5' --header yes --no-header
    settles '0,1\n5,7\n' "$doubt" '0\t1\n5\t7' --header no --no-header
    settles '1,oops\n2,3\n' "$doubt" '1\n2' --header no -f column1 --no-header
    settles 'foo,NA\nbar,4\n' "$doubt" 'foo\tnan\nbar\t4' --header no --no-header
    settles 'x,y\nm,s\n1,2\n' 'lines 1 and 2 could both be the header' 'x\ty\n1\t2' --header 1 --skip 2
    settles 'run 7\n1,2\n3,4\n' 'line 1 has 1 values, but most lines have 2; if it is a title give --skip 1' \
        '1\t2\n3\t4' --skip 1 --no-header
    settles 'tags\na;b\nc;d\n' 'line 1 has 1 values' 'tags\n"a;b"\n"c;d"' --separator comma
    settles 'a;b,c\nd;e,f\n' "either ';' or ',' could separate" 'a\tb,c\nd\te,f' --separator ';'
    settles 'colour,v\n#ff0000,1\nblue,2\n' 'line 2 could be a comment or a row' \
        'colour\tv\n"#ff0000"\t1\nblue\t2' --comment none
    prints 'colour\tv\nblue\t2' hslab cat t.csv --comment '#'

    printf '%% x:y\n1,234:5\n' >t.txt
    prints 'x\ty\n1.234\t5' hslab cat t.txt --separator : --comment % --decimal comma
    prints 1.234 bash -c 'hslab chunk t.txt --separator : --skip 1 --decimal , | hslab cat -f column1 --no-header'
    misused "--header needs yes, no or a line" hslab cat t.txt --header 0
    misused "--separator needs one character" hslab cat t.txt --separator ab
}

@test "lines of separators at the end are rows or padding where the file shows which, and else refused" {
    local doubt='from line 4 on there are only separators; give --footer yes'
    settles 'a,b\n1,2\n3,\n,\n' "$doubt" 'a\tb\n1\t2\n3\tnan\nnan\tnan' --footer no
    settles 'a;b\r\n1;2\r\n\r\n;\r\n ; ' "$doubt" 'a\tb\n1\t2' --footer yes
    settles 'a\tb\n1\t2\n3\t4\n\t\n\t\n\n' "$doubt" '1\t2\n3\t4\nnan\tnan\nnan\tnan' --footer no --no-header
    settles 'a,b\n,\n' 'from line 2 on' '{"a":null,"b":null}' --footer no --json

    reads 'a,b\n,2\n3,\n,\n' 'a\tb\nnan\t2\n3\tnan\nnan\tnan'
    prints 3 ranks 3 hslab stats t.csv --count --no-header
    prints 2 hslab stats t.csv --count --no-header --footer yes
    reads 'a,b,,\n1,2,,\n,,,\n' 'a\tb\n1\t2'
    reads 'sep=;\na;b\n1;2\n;\n' 'a\tb\n1\t2'
    reads 'a,b,c\n1,2,3\n,\n \n\n' 'a\tb\tc\n1\t2\t3'
    misused "--footer needs yes or no, not '2'" hslab cat t.csv --footer 2
}

@test "a closing line of totals is refused, and a row that is only called so is kept" {
    settles 'k,v\na,1\nb,2\nTotal,3\n' "line 4, 'Total', adds up the rows above it; give --footer yes" \
        'k\tv\na\t1\nb\t2' --footer yes
    prints 6 hslab stats t.csv --sum v --no-header --footer no
    settles 'id,n,mean\n1,4,0.5\n2,NA,1.5\n,,\n"Grand total:",4,1\n,,\n' "line 5, 'Grand total:'" \
        '1\t4\t0.5\n2\tnan\t1.5' --footer yes --no-header
    prints 3 bash -c 'hslab chunk t.csv --footer yes | hslab stats --sum id --no-header'
    settles 'a;k;v\r\n;x;0,33\r\n;y;0,33\r\n;z;0,33\r\n;SUMME 2024;1,00\r\n# end\r\n' "line 5, 'SUMME 2024'" \
        '0.33\n0.33\n0.33' --footer yes -f v --no-header

    reads 'firm,v\nShell,5\nBP,3\nTotal,7\n' 'firm\tv\nShell\t5\nBP\t3\nTotal\t7'
    prints 8 hslab stats t.csv --sum v --no-header --footer yes
    reads 'k,v\na,1\nb,2\nSummer,3\n' 'k\tv\na\t1\nb\t2\nSummer\t3'
    printf 'k,v\na,1\nb,2\nAll Saints,4\n' >t.csv
    prints 7 hslab stats t.csv --sum v --no-header --footer yes

    awk 'BEGIN { print "k,v"; for (i = 1; i <= 20000; i++) print "r" i "," i; print "Sum,200010000" }' >t.csv
    fails "line 20002, 'Sum'" ranks 3 hslab stats t.csv --sum v
    prints 200010000 ranks 3 hslab stats t.csv --sum v --no-header --footer yes
}

@test "long ids get the type that holds the last of them too" {
    local ids='id\n1577134800018226901\n1577134800018226903\n' padding
    padding="#$(printf %040d 0)\n"
    reads "${ids}9223372036854775808\n$padding" "${ids}9223372036854775808"
    prints '12377641636891229612' hslab stats t.csv --sum id --no-header
    reads "${ids}-1577134800018226901\n18446744073709551615\n$padding" "${ids}-1577134800018226901\n18446744073709551615"
    hslab info t.csv | grep 'kept as text: id'
}

@test "info shows what was inferred" {
    printf 'Probes\nx;y\n0,5;1\n' >t.csv
    hslab info t.csv >shown
    grep -E 'separator.*semicolon' shown
    grep -E 'header.*line 2' shown
    grep -E 'up to line 1.*--skip' shown
    grep -E 'comma.*--decimal' shown
}

@test "Rockstar's first comment names the columns, and its other comments give constants" {
    printf '%s\n' '#id(0) A[x](500c)(1) x(2) y(3) z(4)' '#a = 0.250000' '#Om = 0.3; Ol = 0.7' \
        '#Box size: 100.000000 Mpc/h' '#Units: Masses in Msun/h too' '#Rockstar Version: 0.99.9-RC3+' \
        '0 5 10 20 30' '1 6 80 80 80' >out.list
    prints 'id\tA[x](500c)\tx\ty\tz\n0\t5\t10\t20\t30' hslab cat out.list --sphere 10,20,30,1
    prints '3\t100\t0.7' hslab cat out.list --where 'id == 0' -f r,b,l --no-header \
        --define r=@redshift --define b=@box_size --define l=@Ol
}

@test "a catalogue of Rockstar's wraps at its box size, and other text does not" {
    catalogue() { printf '%s\n' '#ID X Y Z' "$@" '0 0.5 5 5' '1 99.5 5 5' '2 50 5 5'; }
    catalogue '#Box size: 100.000000 Mpc/h' '#Rockstar Version: 0.99.9-RC3+' >out.list
    catalogue '#Full box size = 100.000000 Mpc/h' '#Consistent Trees Version 1.01' >hlist.list
    catalogue '#Box size: 100' >other.txt
    at_wall() { hslab stats "$@" --sphere 0,5,5,1 --count --no-header; }

    prints 2 at_wall out.list
    prints 2 at_wall hlist.list
    prints 1 at_wall out.list --box-size 0
    prints 1 at_wall other.txt
}

@test "info says why a column of integers is text" {
    printf 'month,id,n\n01,123456789012345678901234,1\n12,5,2\n' >t.csv
    hslab info t.csv >shown
    grep 'kept as text: month, for its leading zeros' shown
    grep 'kept as text: id, .* digits' shown
    [ "$(grep -c 'kept as text' shown)" = 2 ]
}

@test "ECSV gives the types, shapes and units that it declares" {
    oracle texts make_ecsv t.ecsv
    hslab info t.ecsv >shown
    grep -E 'flux.*float32.*erg / s' shown
    grep -E 'whole.*float64' shown
    grep -E 'time.*2\.5' shown
    sed 's/ 255 / 256 /' t.ecsv >bad.ecsv
    fails "'256' in column 'small' is not of the type that the header declares" hslab cat bad.ecsv
    sed 's/,8.0]/]/' t.ecsv >bad.ecsv
    fails "'[6.0,7.0]' in column 'position' is not a full array" hslab cat bad.ecsv
}

@test "real catalogues read as astropy reads them" {
    needs_data
    oracle texts check_against_astropy "$DATA/tables/rockstar.list" ascii.commented_header
    oracle texts check_against_astropy "$DATA/tables/gaia_epoch.ecsv" ascii.ecsv
    grep -v '^#' "$DATA/tables/gaia_minimum.csv" >plain.csv
    oracle texts check_against_astropy plain.csv ascii.csv
    hslab cat "$DATA/tables/gaia_minimum.csv" | cmp - <(hslab cat plain.csv)
}

@test "numbers are read exactly, wherever in a line they fall" {
    oracle texts check_plain_lines
}

@test "the survey's quick look at a cell agrees with the careful one" {
    "$BUILD/test/cell_kinds"
}

@test "ranks and threads find the same rows, even where quotes hold line ends" {
    oracle texts make_awkward t.csv
    OMP_NUM_THREADS=1 hslab cat t.csv --json >one
    oracle texts check_awkward one
    OMP_NUM_THREADS=5 hslab cat t.csv --json | cmp - one
    ranks 3 hslab cat t.csv --json | cmp - one
    OMP_NUM_THREADS=3 hslab sort t.csv -k x | hslab sort -k i | hslab cat --json | cmp - one

    local line
    line=$(($(wc -l <t.csv) + 1))
    { cat t.csv && echo 1,2,oops,a; } >word.csv
    fails "line $line: 'oops' in column 'x' is not a number" ranks 3 hslab stats word.csv --sum x
    echo 1,2 >>t.csv
    OMP_NUM_THREADS=4 fails "line $line: expected 4 values" hslab stats t.csv --count
}

@test "text is printed and written the same by 1, 2 and 5 threads" {
    awk 'BEGIN { print "i\tx\tname\tk"; for (i = 0; i < 250000; i++) printf "%d\t%d.25\tn%d\t%d\n", i, -i, i, i % 7 }' |
        sed '2s/\t0.25/\t-0.25/' >t.tsv
    awk 'NR == 1 || $4 != 3' t.tsv >chosen.tsv
    local threads
    for threads in 1 2 5; do
        hslab cat t.tsv --threads $threads | cmp - t.tsv
        hslab save t.tsv --where 'k != 3' --threads $threads -o out.tsv
        cmp out.tsv chosen.tsv
    done
    HSLAB_IO=mpi ranks 2 hslab save t.tsv --threads 2 -o out.tsv
    cmp out.tsv t.tsv
}

@test "a wide table gives the same values in whatever order its columns are read" {
    awk 'BEGIN { for (i = 0; i < 9000; i++) for (c = 1; c <= 60; c++)
        printf "%s%s", c % 7 ? i * c - 5 : "text-" c "-row-" i, c < 60 ? "\t" : "\n" }' >t.tsv
    OMP_NUM_THREADS=1 hslab save t.tsv --header no | hslab cat --no-header | cmp - t.tsv
    OMP_NUM_THREADS=1 hslab sort t.tsv --header no -k column2:desc --memory 4M | hslab cat --no-header | tac | cmp - t.tsv
    OMP_NUM_THREADS=2 hslab save t.tsv --header no -f column59,column7,column3 --where 'column1 >= 95' |
        hslab cat --no-header | cmp - <(awk -v OFS='\t' 'NR > 100 { print $59, $7, $3 }' t.tsv)
}

@test "a large file is read in little memory" {
    needs_plain_build
    awk 'BEGIN { print "a,b,c"; for (i = 0; i < 1500000; i++) print "0.25,0.54030230586813977,170000000" }' >t.csv
    printf 'a,b,c\n' >empty.csv
    export OMP_NUM_THREADS=2
    /usr/bin/time -f %M -o small hslab stats empty.csv --sum a
    prints 375000 /usr/bin/time -f %M -o large hslab stats t.csv --sum a --no-header
    (($(<large) - $(<small) < 24000)) # in KiB, for a file of 52 MB
}

@test "missing values, bools, enumerations and float16 print as what they are" {
    oracle texts make_typed t.h5
    prints 'true\t0.1\t0.1\t3\tvery hot\nfalse\t-inf\tinf\tnan\tcold\ntrue\tnan\t1e-45\t7\t9' \
        hslab cat t.h5 -f flag,half,single,count,phase --no-header
    prints '{"flag":false,"half":-1e999,"single":1e999,"count":null,"phase":"cold","v":[2,3]}' \
        hslab cat t.h5 -f flag,half,single,count,phase,v --where 'id == 0' --json
    prints 'true\tcold' hslab stats t.h5 --max flag --min phase --no-header
    printf 'a,b\ninf,NA\n' >t.csv
    prints '{"max_a":1e999,"mean_b":null}' hslab stats t.csv --max a --mean b --json
}

@test "a table is written as CSV, TSV and .npy, the same on any ranks, for numpy and the next stage" {
    hslab gen table --rows 30000 -o t.h5
    hslab cat t.h5 -f id,x >expected
    local name
    for name in t.csv t.tsv t.npy; do
        hslab save t.h5 -o "$name" | hslab cat -f id,x | cmp - expected
        oracle texts check_written "$name" t.h5
        ranks 3 hslab save t.h5 -o "three-$name"
        cmp "$name" "three-$name"
    done
    hslab cat t.h5 | cmp - t.tsv
}

@test "CSV and TSV files keep missing values apart from NaN" {
    printf '%s\n' 'id,a,b,"1",s' '9007199254740993,,nan,true,"x,y"' ',2.5,1,,' >t.csv
    prints '2.5\tnan' hslab stats t.csv --sum a,b --no-header
    hslab save t.csv -o again.csv
    cmp t.csv again.csv
    hslab save t.csv --where 'b == 1' --define 'c=id' -f id,c -o none.csv
    prints 'id,c\n"",' cat none.csv
    prints 1 hslab stats none.csv --count --no-header

    hslab save t.csv -o t.tsv
    prints 'id\ta\tb\t"1"\ts\n9007199254740993\t\tnan\ttrue\tx,y\n\t2.5\t1\t\t' cat t.tsv
    prints '2.5\tnan' hslab stats t.tsv --sum a,b --no-header
    hslab save t.tsv -o again.csv
    cmp t.csv again.csv
    hslab save t.csv -f a -o alone.tsv
    prints '2\t2.5' hslab stats alone.tsv --count --sum a --no-header
}

@test ".npy keeps types and shapes, and refuses what it cannot hold" {
    oracle texts make_typed t.h5
    hslab save t.h5 -o t.npy
    oracle texts check_typed_npy t.npy
    hslab cat t.npy -f "flag,half,single,id,count,it's é,v" | cmp - <(hslab cat t.h5 -f "flag,half,single,id,count,it's é,v")

    printf 'id\n9007199254740993\nNA\n' >t.csv
    fails "'id' has missing values, and integers that float64 would round" hslab save t.csv -o ids.npy

    hslab gen array --shape 70,61,67 -o a.h5
    ranks 3 hslab save a.h5 -o a.npy
    oracle texts check_written a.npy a.h5
    fails "choose one with -f" hslab save a.h5 --define b=x --define c=y -f b,c -o two.npy
}

@test "numpy's structured arrays are tables" {
    oracle texts make_records r.npy
    prints '1\t200\t0.5\t1\t0.1\n-2\t200\t2\t3\t0.1' hslab cat r.npy -f a,b,c,é --no-header
    fails "column 'when' holds '<M8[s]'" hslab cat r.npy -f when
    head -c -1 r.npy >cut.npy
    fails "its header implies" hslab cat cut.npy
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
    try "line 4: 'Total' in column 'x' is not a number" 'x,y\n1,2\n3,4\nTotal,9\n'
    try "line 2: '1,234' in column 'x' is not a number" 'x\ty\n1,234\t1\n5\t2\n'
    try "line 3: '1.234' in column 'x' is not a number with a decimal comma" 'x;y\n0,5;1\n1.234;2\n'
    try "line 2: '#DIV/0!' in column 'x' is not a number" 'x,y\n#DIV/0!,2\n3,4\n5,6\n'
    try "line 2: a quote is never closed" 'x,y\n1,"2\n3,4\n'
    try "the header has 'x' twice" 'x,x\n1,2\n'
    try "line 2: '1,234' in column 'x' is not a number, unless --decimal comma" 'x;y\n1,234;2.5\n12,345;4.5\n'
    try "line 2: '9007199254740993' in column 'x' has more digits than float64 keeps" 'x\n9007199254740993\n1.5\n'
    try "line 1 has 3 values, but most lines have 2" 'x,y,note\n1,2,hello\n3,NA\n5,6\n7,8\n'
    try "line 1: is not UTF-8" 'x,temp\xe9rature\n1,2\n'
    try "line 3: is not UTF-8" 'x,name\n1,a\n2,caf\xe9\n'
    try "is UTF-16" '\xff\xfex\0\n\0'
    try "has NULs or control characters" 'x\0,\0y\0'
    try "is compressed with gzip" '\x1f\x8b\x08\0'
    try "is a zip archive, such as an Excel workbook" 'PK\x03\x04\0'
}

@test "what cat prints reads back unchanged" {
    oracle tables make_printable t.h5
    hslab cat t.h5 >first.tsv
    hslab cat first.tsv | cmp - first.tsv
    hslab save first.tsv -o again.h5
    oracle tables check_printable again.h5

    local text
    for text in 's\n007\n"1e5"\n"2D3"\n' 's\na\n""\nb\n' '"1"\t"2"\n3\t4\n' 'a\tb\n"true"\t"NA"\n""\t\n' \
        'a,b\tc\n"#x,y"\t1\n' 'a b\tc\n1 2\t3\n'; do
        printf '%b' "$text" >t.txt
        hslab cat t.txt | cmp - t.txt
    done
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
