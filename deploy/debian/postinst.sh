#!/bin/sh
# The service is left for the operator to enable. A running one drains and restarts by itself.
# A cluster's nodes are left too, to be restarted one at a time.
set -e

if [ "$1" = configure ] && [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    systemctl --no-block try-restart dingerd.service
fi
