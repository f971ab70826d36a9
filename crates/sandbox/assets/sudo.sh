#!/bin/sh
# Code written for E2B uses sudo. The jail has one user, so this runs the command as that user.
while [ $# -gt 0 ]; do
    case $1 in
        --) shift; break ;;
        -u | -g | --user | --group) shift 2 ;;
        -*) shift ;;
        *) break ;;
    esac
done
[ $# -gt 0 ] || exit 0
exec env "$@"
