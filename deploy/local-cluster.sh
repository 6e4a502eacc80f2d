#!/bin/bash
# Runs a NATS broker and some nodes on loopback, until Ctrl-C or until one of them ends.
# Usage: deploy/local-cluster.sh BIN_FOLDER DATA_FOLDER NODES FIRST_PORT
# Node n plays on FIRST_PORT + 2n, counting from 0; with a first port of 0, all ports are free ones.
set -euo pipefail

bin=$1 data=$2 nodes=$3 first_port=$4
children=()

stop() {
    trap - EXIT
    # Newest first, so that the nodes can say goodbye through the broker.
    for ((i = ${#children[@]} - 1; i >= 0; i--)); do
        kill -INT "${children[i]}" 2>/dev/null || true
        wait "${children[i]}" || true
    done
}
trap stop EXIT
trap 'exit 0' INT TERM

# Waits for the newest child to write a file.
wait_for() {
    until [ -s "$1" ]; do
        kill -0 "${children[-1]}" 2>/dev/null || exit 1
        sleep 0.05
    done
}

(umask 077 && mkdir -p "$data")
# Whoever can reach the broker is an admin, so it wants a password even on loopback.
password=p$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
(umask 077 && echo "authorization {user: dinger, password: $password}" >"$data/nats.conf")
# Its own session keeps Ctrl-C from stopping it before the nodes, and it dies with this script.
PATH=$PATH:/usr/sbin setsid setpriv --pdeathsig TERM nats-server --config "$data/nats.conf" \
    --jetstream --store_dir "$data/nats" \
    --addr 127.0.0.1 --port -1 --ports_file_dir "$data" --log "$data/nats.log" &
children+=($!)
wait_for "$data/nats-server_$!.ports"
broker=$(grep -o '127.0.0.1:[0-9]*' "$data/nats-server_$!.ports")

for ((node = 0; node < nodes; node++)); do
    rm -f "$data/node$node/server.json"
    DINGER_NATS=nats://dinger:$password@$broker "$bin/dingerd" --data "$data/node$node" \
        --listen "127.0.0.1:$((first_port ? first_port + 2 * node : 0))" --log-level warning &
    children+=($!)
    wait_for "$data/node$node/server.json"
done

echo
echo "The cluster is up; Ctrl-C stops it. Try: $bin/dinger top --data $data/node0"
wait -n
