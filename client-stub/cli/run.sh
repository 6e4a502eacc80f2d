#!/bin/sh
# Starts a throwaway server and a team of bots, and shows their match.
# Usage: client-stub/cli/run.sh FOLDER_OF_PROGRAMS
set -eu

programs=$1
data=$(mktemp -d "${TMPDIR:-/tmp}/dinger-run.XXXXXX")
server=
bots=

clean_up() {
    for pid in $bots $server; do
        kill "$pid" 2>/dev/null || true
        # SIGTERM alone would let the server wait for the match of anyone who has joined.
        [ "$pid" != "$server" ] || kill -INT "$pid" 2>/dev/null || true
        wait "$pid" 2>/dev/null || true
    done
    rm -rf "$data"
}
trap clean_up EXIT
trap 'exit 0' INT
trap 'exit 1' HUP TERM PIPE

# Succeeds once the server is ready, and fails if it ends first. Its own session keeps Ctrl-C from
# stopping it before the bots have left, and it dies with this script even after a kill -9.
start_server() {
    setsid setpriv --pdeathsig KILL "$programs/dingerd" --data "$data" "$@" >"$data/log" 2>&1 &
    server=$!
    until [ -s "$data/server.json" ]; do
        kill -0 "$server" 2>/dev/null || { server= && return 1; }
        sleep 0.05
    done
}

any_port=127.0.0.1:0
if ! start_server; then
    if ! start_server --listen $any_port --http $any_port --admin $any_port; then
        cat "$data/log" >&2
        exit 1
    fi
    echo "The default ports are taken, so this server uses others."
fi
address=$(sed -n 's/.*"game": *"\([^"]*\)".*/\1/p' "$data/server.json")

if [ -t 0 ] && [ -t 1 ]; then
    echo "dingerd is at $address. Join with the last link below, or from another terminal; Ctrl-C ends it all."
    set --
else
    echo "dingerd is at $address. With no terminal attached, the bots play one short match."
    set -- --matches 1 --outs 4 --brisk --think-ms 200
fi
echo
setpriv --pdeathsig KILL "$programs/dinger" bots --server "$address" --public \
    --command "$programs/dinger" "$@" &
bots=$!
wait "$bots"
