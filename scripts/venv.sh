# Creates a virtual environment for the requirements file $1, and prints its bin directory.
create_venv() {
    directory=$PWD/target/venvs/$(basename "$(dirname "$1")")
    if ! cmp -s "$1" "$directory/requirements.txt"; then
        python3 -m venv --clear "$directory" &&
            "$directory/bin/pip" install -q --disable-pip-version-check --no-compile -r "$1" >&2 &&
            cp "$1" "$directory/requirements.txt" || return
    fi
    echo "$directory/bin"
}
