# envd signals one process, so the rest of a command are found here: those that inherited its mark, even if they
# are orphans now, and all that descend from them or from its first process, even if they dropped the mark.

declare -A members

# Freezes each member as it is found, so that none can start another unseen.
find_members() {
    local mark=$1 known=-1 file stat fields
    while ((${#members[@]} > known)); do
        known=${#members[@]}
        for file in $(grep -lszxF "NAFTIKO_COMMAND_ID=$mark" /proc/[0-9]*/environ); do
            members[${file//[^0-9]/}]=1
        done
        for file in /proc/[0-9]*/stat; do
            read -r stat <"$file" || continue
            # The state and the parent follow the name, which may hold anything.
            read -ra fields <<<"${stat##*) }"
            [[ ${members[${fields[1]:-0}]} ]] && members[${stat%% *}]=1
        done
        kill -STOP "${!members[@]}"
    done
}

any_member_runs() {
    local pid stat
    for pid in "${!members[@]}"; do
        read -r stat <"/proc/$pid/stat" && [[ ${stat##*) } != Z* ]] && return
    done
    return 1
}

# stop_tree MARK FIRST_PID TENTHS: the processes get so many tenths of a second to end by themselves.
stop_tree() {
    local tenths=$3
    [[ $2 ]] && members[$2]=1
    find_members "$1"
    if ((tenths > 0)); then
        kill -TERM "${!members[@]}"
        kill -CONT "${!members[@]}"
        while ((tenths-- > 0)) && any_member_runs; do sleep 0.1; done
        find_members "$1"
    fi
    kill -KILL "${!members[@]}"
    return 0
} 2>/dev/null
