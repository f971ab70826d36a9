# A desktop on a virtual screen. Every function starts what it needs if that is not running, so that it works in a
# new sandbox, from any replica, and after a restart that kept only files.

export DISPLAY=:0 LC_ALL=C.UTF-8
state=/tmp/.naftiko-desktop-v1

fail() {
    echo "$1" >&2
    exit "${2:-1}"
}

# Each argument is PROGRAM:PACKAGE.
need() {
    local wanted programs= packages=
    for wanted; do
        command -v "${wanted%:*}" >/dev/null || { programs+=" ${wanted%:*}"; packages+=" ${wanted#*:}"; }
    done
    [[ ! $programs ]] || fail "the desktop needs programs that the sandbox lacks:$programs. \
On Debian or Ubuntu they come with: sudo apt install$packages" 3
}

# Holding none of our pipes, it outlives the call.
detach() {
    local log=$state/$1.log
    shift
    setsid -f "$@" </dev/null >"$log" 2>&1 9>&-
}

# await LOG COMMAND...
await() {
    local log=$1 until=$((SECONDS + 40))
    shift
    until "$@" >/dev/null 2>&1; do
        ((SECONDS < until)) || fail "the desktop's $log did not start: $(tail -n 5 "$state/$log.log")"
        sleep 0.1
    done
}

has_window() {
    xdotool search --onlyvisible --class "$1"
}

listens() {
    grep -qsE ":$(printf %04X "$1") [0-9A-F:]+ 0A " /proc/net/tcp /proc/net/tcp6
}

# The lock is held until the script ends, so that actions do not mix.
open_desktop() {
    # Xfce needs its settings in /etc, which a local sandbox does not see.
    local terminal=xterm:xterm
    command -v startxfce4 >/dev/null && [[ -d /etc/xdg/xfce4 ]] && terminal=
    need Xvfb:xvfb xdotool:xdotool scrot:scrot $terminal setsid:util-linux flock:util-linux
    mkdir -p "$state" && exec 9>"$state/lock" && flock 9 || exit
    if ! screen=$(xdotool getdisplaygeometry 2>/dev/null); then
        rm -f /tmp/.X0-lock "$state/has-session"
        # A local sandbox has no System V shared memory.
        detach screen Xvfb :0 -ac -screen 0 1024x768x24 -dpi 96 -noreset -nolisten tcp ${terminal:+-extension MIT-SHM}
        await screen xdotool getdisplaygeometry
        screen=$(xdotool getdisplaygeometry)
    fi
    [[ ! -e $state/has-session ]] || return 0
    : >"$state/has-session"
    if [[ $terminal ]]; then
        # With no window manager, keys go to the window under the pointer. So the terminal fills the screen.
        detach session bash -c 'while xterm -fa Monospace -fs 12 -geometry 102x40+0+0 -ls; do sleep 0.2; done'
        await session has_window xterm
        xdotool search --class xterm windowsize $screen
    else
        detach session startxfce4
        await session has_window xfce4-panel
        await session has_window xfdesktop
        # Its windows are mapped before they are drawn.
        sleep 2
    fi
}

screenshot() {
    open_desktop
    rm -f "$state/screen.png"
    scrot --pointer "$state/screen.png" >&2 && cat "$state/screen.png"
}

# click X Y BUTTON TIMES
click() {
    open_desktop
    (($1 < ${screen% *} && $2 < ${screen#* })) || fail "the point $1, $2 is off the screen, which is ${screen/ / by }" 2
    xdotool mousemove "$1" "$2" click --repeat "$4" --delay 60 "$3"
}

# scroll BUTTON TIMES
scroll() {
    open_desktop
    xdotool click --repeat "$2" --delay 20 "$1"
}

# type_text MILLISECONDS TEXT
type_text() {
    open_desktop
    exec xdotool type --delay "$1" -- "$2"
}

press() {
    open_desktop
    local complaint
    # xdotool only warns of a key that it does not know.
    complaint=$(xdotool key "$1" 2>&1) && [[ ! $complaint ]] || fail "X has no key for \`$1\`. \
Use a name such as enter, tab, esc, up or f5, a character, or several joined by +, as in ctrl+c" 2
}

# stream PORT PASSWORD: prints the password in force, which is the first that was given.
stream() {
    local proxy=(/opt/noVNC/utils/novnc_proxy --vnc localhost:5900 --listen "$1" --web /opt/noVNC)
    if [[ -x ${proxy[0]} ]]; then
        need x11vnc:x11vnc
    else
        need x11vnc:x11vnc websockify:novnc
        [[ -f /usr/share/novnc/vnc.html ]] || need noVNC:novnc
        proxy=(websockify --web /usr/share/novnc "$1" 127.0.0.1:5900)
    fi
    open_desktop
    if ! listens 5900; then
        (umask 077 && echo "$2" >"$state/password") || exit
        detach stream x11vnc -display :0 -forever -shared -localhost -noshm -wait 50 -rfbport 5900 \
            -passwdfile "$state/password"
        await stream listens 5900
    fi
    if ! listens "$1"; then
        detach viewer "${proxy[@]}"
        await viewer listens "$1"
    fi
    cat "$state/password"
}
