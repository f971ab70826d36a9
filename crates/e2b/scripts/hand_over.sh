# Run as root. E2B runs code as root and commands as `user`, who could otherwise not change what code made.
hand_over() {
    # Git refuses a repository that has another owner, which here is so for code or for commands.
    git config --system --replace-all safe.directory '*'
    find /home/user /tmp -xdev -mindepth 1 \( -path '/tmp/.*' -o -path '/tmp/systemd-private-*' \) -prune \
        -o -user root -exec chown --no-dereference --reference=/home/user {} +
    return 0
} 2>/dev/null
