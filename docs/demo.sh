#!/bin/sh
# A tour of learnd: learn from a simulated sensor, crash, recover, predict.
#
#   docs/demo.sh BUILD_DIR
set -eu
export LC_ALL=C

build=${1:?usage: docs/demo.sh BUILD_DIR}
folder=$(mktemp -d)
daemon=

bold='' plain=''
if [ -t 1 ] && [ -z "${NO_COLOR-}" ]; then
    bold=$(printf '\033[1m') plain=$(printf '\033[0m')
fi

# Gives a reader time to follow.
pause() {
    [ ! -t 1 ] || sleep 0.3
}

heading() {
    pause
    printf '\n%s%s%s\n\n' "$bold" "$1" "$plain"
}

indent() {
    awk '{ print "   " $0 }'
}

fail() {
    echo "demo: $1" >&2
    exit 1
}

learnctl() {
    "$build/learnctl" --connect "$address" "$@"
}

start_daemon() {
    : >"$folder/log"
    "$build/learnd" --state "$folder/state" --listen 127.0.0.1:0 2>>"$folder/log" &
    daemon=$!
    tries=0
    until address=$(awk '/listening on/ { print $NF; found = 1 } END { exit !found }' "$folder/log"); do
        tries=$((tries + 1))
        if [ "$tries" -gt 600 ] || ! kill -0 "$daemon" 2>/dev/null; then
            indent <"$folder/log" >&2
            fail "learnd did not start"
        fi
        sleep 0.05
    done
    echo "   learnd is listening on $address, as process $daemon."
}

kill_daemon() {
    kill -9 "$daemon" 2>/dev/null || true
    wait "$daemon" 2>/dev/null || true
    daemon=
}

clean_up() {
    [ -z "$daemon" ] || kill_daemon
    rm -rf "$folder"
}

trap clean_up EXIT
trap 'exit 130' INT
trap 'exit 143' HUP PIPE TERM

# What learnd has to find out. Power grows with the cube of the speed, cold oil is thick, and a
# throttled valve moves less of it.
pump='
function power(rpm, oil, valve,    flow) {
    flow = valve == "open" ? 1 : valve == "half" ? 0.8 : 0.55
    return 2 + 30 * flow * (rpm / 3000) ^ 3 * (1 + exp((15 - oil) / 12))
}'

# Readings FROM+1 to TO, as CSV. The generator is our own, so that every awk gives the same ones.
sensor() {
    awk -v from="$1" -v to="$2" "$pump"'
    function uniform() { return (seed = seed * 16807 % 2147483647) / 2147483647 }
    function noise(deviation) { return 2 * deviation * (uniform() + uniform() + uniform() - 1.5) }
    BEGIN {
        seed = 20240229
        split("open half throttled", valves)
        print "rpm,oil_celsius,air_pascal,valve,kilowatts"
        for (n = 1; n <= to; n++) {
            rpm = int(1900 + 700 * sin(n / 7) + noise(150))
            oil = 40 + 20 * sin(n / 19) + noise(3)
            air = 101325 + noise(800)
            if (n == 1 || uniform() < 0.2)
                valve = valves[1 + int(3 * uniform())]
            kilowatts = power(rpm, oil, valve) + noise(0.1)
            if (n > from)
                printf "%d,%.1f,%d,%s,%.2f\n", rpm, oil, air, valve, kilowatts
        }
    }'
}

# One line of the table, from the rows of `learnctl status`. A full bar is the better baseline.
report() {
    learnctl status pump | awk -v seen="$1" '
    $1 == "model" { model = $2 }
    $1 == "mean" { mean = $2 }
    $1 == "last" { last = $3 }
    END {
        bar = substr("##############################", 1, int(30 * model / (last < mean ? last : mean) + 0.5))
        printf "   %8d %9.2f %12.2f %9.2f  %s\n", seen, mean, last, model, bar
    }'
}

ask() {
    learnctl "$@" predict pump rpm=2100 oil_celsius=45 air_pascal=101300 valve=half
}

heading "1. Start the daemon"
start_daemon

heading "2. Stream a pump's readings through it"
sensor 0 3 | indent
cat <<'END'
   ...

   Raw units, a category, a column that does not matter, and a nonlinear truth. Nothing is tuned:

   $ sensor | learnctl learn pump - --target kilowatts

   Each reading is predicted before it is learnt. The recent error (RMSE in kW; the noise is 0.10):

   readings  the mean   last value    learnd
END
seen=0
for stage in 30 100 300 1000 3000 10000 30000; do
    sensor "$seen" "$stage" | learnctl learn pump - --target kilowatts >/dev/null 2>"$folder/errors" ||
        fail "$(cat "$folder/errors")"
    seen=$stage
    pause
    report "$seen"
done

heading "3. Ask for a prediction"
echo "   \$ learnctl predict pump rpm=2100 oil_celsius=45 air_pascal=101300 valve=half"
ask | indent
awk "$pump"' BEGIN { printf "\n   The simulation says %.2f kW.\n", power(2100, 45, "half") }'
before=$(ask --json)

heading "4. Pull the plug, and start again"
echo "   \$ kill -9 $daemon"
kill_daemon
start_daemon
ask | indent
after=$(ask --json)
[ "$before" = "$after" ] || fail "the answer changed from $before to $after"
echo
echo "   The same answer to the last bit, from all $seen readings: what was acknowledged was on disk."

heading "Next, with your own data"
cat <<END
   $build/learnd &
   $build/learnctl learn mine data.csv --target COLUMN
   $build/learnctl predict mine new.csv

   docs/learnctl.md is the manual; docs/library.md and docs/protocol.md are for programs.
END
