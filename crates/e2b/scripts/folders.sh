# The working folder, to and from a tar archive.

# pack [OPTION]...: the entries are named, since a pattern such as `.*` would exclude `.` itself.
pack() {
    # tar exits with 1 when a file changes while it is read, as a log does.
    find . -mindepth 1 -maxdepth 1 -printf '%P\0' |
        tar --create --file=- --hard-dereference --no-wildcards-match-slash "$@" --null --files-from=-
    ((PIPESTATUS[0] == 0 && PIPESTATUS[1] <= 1))
}

unpack() {
    tar --extract --no-same-owner --file="$1"
    local status=$?
    rm -f -- "$1"
    return $status
}
