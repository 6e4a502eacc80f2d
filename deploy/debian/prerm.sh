#!/bin/sh
# Matches and keys stay in /var/lib/dinger, even after a purge.
set -e

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
    systemctl --no-block disable --now dingerd.service
    systemctl --no-block stop 'dingerd@*.service'
fi
