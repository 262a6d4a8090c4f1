#!/usr/bin/env bash
exec python .ci/check_installs.py
