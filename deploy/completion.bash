# Bash completion for dinger and dingerd. The words come from each program's own --help.
# shellcheck shell=bash

_dinger() {
    local typed=${COMP_WORDS[COMP_CWORD]} program=("${COMP_WORDS[0]}") pattern
    if [[ ${program[0]##*/} == dinger ]] && ((COMP_CWORD > 1)); then
        program+=("${COMP_WORDS[1]}")
    fi
    if [[ $typed == -* ]]; then
        pattern='--[a-z0-9-]*'
    elif [[ ${program[0]##*/} == dinger ]] && ((COMP_CWORD == 1)); then
        pattern='[a-z][a-z-]*'
    elif [[ ${program[1]:-} == admin ]] && ((COMP_CWORD == 2)); then
        pattern='[a-z][a-z-]*'
    else
        return
    fi
    local words
    words=$("${program[@]}" --help 2>/dev/null | sed -n "s/^  \($pattern\).*/\1/p")
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$typed")
}

complete -o default -F _dinger dinger dingerd
