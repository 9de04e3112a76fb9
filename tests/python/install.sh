#!/bin/sh
# Builds the source distribution, and installs it into the virtual environment whose bin
# directory is $1. The tests therefore fail if it lacks a file that the build needs.
set -eu
cd "$(dirname "$0")/../.."
export PATH="$1:$PATH"

rm -rf target/sdist
PYTHONPATH=bindings/python/backend python -c \
    'import gradebox_build; gradebox_build.build_sdist("target/sdist")'
install="pip install -q --disable-pip-version-check --no-compile --no-deps --force-reinstall"
# The shared target directory already has the compiled dependencies.
CARGO_TARGET_DIR=$PWD/target $install --no-build-isolation --no-cache-dir target/sdist/*.tar.gz
# Only verl's scoring code is used, which needs none of its large dependencies.
$install verl==0.10.0
