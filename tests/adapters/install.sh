#!/bin/sh
# Links the package that tests/python/install.sh has installed into the virtual environment whose
# bin directory is $1, which saves a second build.
set -eu
cd "$(dirname "$0")/../.."
site_packages=$(echo "$1"/../lib/python3*/site-packages)
rm -f "$site_packages"/gradebox*
ln -s "$PWD"/target/venvs/python/lib/python3*/site-packages/gradebox* "$site_packages"
