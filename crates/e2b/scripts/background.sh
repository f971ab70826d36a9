# A command in the background. envd keeps no history, so the command's output and end are kept in a folder of the
# sandbox, where any replica finds them. Each function takes that folder and the command's id first.

# start FOLDER ID LINE SECONDS: stays until the command ends. With 0 seconds it has no limit.
start() {
    # The variables here are the caller's, PATH among them.
    command -p mkdir -p "$1" && : >"$1/stdout" && : >"$1/stderr" && echo $$ >"$1/supervisor" || return
    # The room for the exit code is taken now, in case the command fills the disk.
    printf '%-7s\n' running >"$1/state" || return
    echo started
    exec >/dev/null 2>&1
    if (($4 > 0)); then
        # The pipe closes when we end, so only the limit makes `read` time out.
        exec 3> >(PATH+=:/usr/bin:/bin; read -rt "$4"; (($? > 128)) && end "$1" "$2" late 0)
    fi
    (
        echo $BASHPID >"$1/pid"
        NAFTIKO_COMMAND_ID=$2 exec /bin/bash -l -c "$3"
    ) >>"$1/stdout" 2>>"$1/stderr" 3>&-
    printf '%-7s\n' $? 1<>"$1/state"
}

# Sets `state` to the exit code, `running` or `lost`. A sandbox that was restored from files has no old processes.
read_state() {
    local alive=
    grep -qszxF "$2" "/proc/$(<"$1/supervisor")/cmdline" && alive=yes
    read -r state <"$1/state"
    [[ $state == running && ! $alive ]] && state=lost
    return 0
}

# end FOLDER ID CAUSE TENTHS: what a command left behind is stopped even when it has ended itself.
end() {
    local first=
    read_state "$1" "$2"
    if [[ $state == running ]]; then
        first=$(<"$1/pid")
        : >"$1/$3"
    fi
    stop_tree "$2" "$first" "$4"
}

stop() {
    [[ -f $1/state ]] && end "$1" "$2" stopped 20
    return 0
}

# report FOLDER ID SECONDS MOST OUT_FROM ERR_FROM: waits so long for the end. Prints a line with the state, its cause
# and the range of each stream that follows, which is at most its last MOST bytes.
report() {
    [[ -f $1/state ]] || { echo unknown; return; }
    local tenths=$(($3 * 10)) cause=itself out_to err_to out_from err_from
    while read_state "$1" "$2"; [[ $state == running ]] && ((tenths-- > 0)); do sleep 0.1; done
    [[ -e $1/stopped ]] && cause=stopped
    [[ -e $1/late ]] && cause=late
    out_to=$(stat -c %s "$1/stdout") && err_to=$(stat -c %s "$1/stderr") || return
    out_from=$(($5 > out_to ? out_to : $5 < out_to - $4 ? out_to - $4 : $5))
    err_from=$(($6 > err_to ? err_to : $6 < err_to - $4 ? err_to - $4 : $6))
    echo "$state $cause $out_from $err_from"
    tail -c "+$((out_from + 1))" "$1/stdout" 2>/dev/null | head -c $((out_to - out_from))
    tail -c "+$((err_from + 1))" "$1/stderr" 2>/dev/null | head -c $((err_to - err_from)) >&2
}
